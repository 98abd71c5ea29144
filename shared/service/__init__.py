"""An agent behind a web server: sign-in, streaming, approvals and a chat page."""
