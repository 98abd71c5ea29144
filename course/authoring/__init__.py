"""Makes every generated edition from `lessons/`."""
