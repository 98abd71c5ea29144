"""`.env` is the learner's own file."""

import io
import os

import pytest
from dotenv import dotenv_values
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.models.choose import chosen_model
from shared.models.local import switch
from shared.settings import SetupError

LINES = [
    "",
    "# COURSE_MODEL=openai:your-model",
    "COURSE_MODEL=openai:gpt",
    "  export COURSE_MODEL = 'ollama:local'  # mine",
    "COURSE_MODEL=",
    "COURSE_MODEL_OPTIONS={}",
    "MY_COURSE_MODEL=local",
    'KEY="año # 1"',
]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(LINES), max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["local", r"local:C:\Users\Ana O'Neill\new #2.gguf", "local:/m/año.gguf"]),
)
def test_only_the_setting_changes_and_every_byte_comes_back(mark, lines, ending, value):
    def values(text):
        return dict(dotenv_values(stream=io.StringIO(text.removeprefix("\ufeff")), interpolate=False))

    before = mark + ending.join(lines)
    after = switch.with_local(switch.with_local(before, "local"), value)
    assert values(after) == values(before) | {"COURSE_MODEL": value}
    assert switch.without_local(after) == before


@pytest.mark.parametrize("name", ["my-work/.env", "my-work/es/.env", ".env.txt"])
def test_no_other_file_goes_on_choosing_a_paid_model(computer, name):
    (computer / "my-work" / "es").mkdir(parents=True)
    (computer / name).write_text("COURSE_MODEL=openai:gpt")
    switch.switch_on()
    os.chdir("my-work/es")
    assert str(chosen_model()) == "local"
    switch.switch_off()
    assert [path.read_text() for path in computer.rglob(".env*")] == ["COURSE_MODEL=openai:gpt"]


def test_a_model_chosen_since_is_kept_at_removal(computer):
    (path := computer / ".env").write_text("COURSE_MODEL=openai:old")
    switch.switch_on()
    path.write_text(path.read_text().replace("=local", "=openai:new"))
    switch.switch_off()
    assert str(chosen_model()) == "openai:new"


@pytest.mark.skipif(os.name != "posix", reason="It needs links and file modes.")
def test_a_private_or_linked_file_stays_so(computer):
    (real := computer / "keys").touch(mode=0o640)
    (computer / ".env").symlink_to(real)
    switch.switch_on()
    assert real.read_text() == "COURSE_MODEL=local\n" and real.stat().st_mode & 0o777 == 0o640


def test_a_file_that_cannot_be_read_is_left_alone(computer):
    (computer / ".env").write_text("KEY=1", encoding="utf-16")
    with pytest.raises(SetupError, match="is not UTF-8"):
        switch.switch_on()
    assert (computer / ".env").read_text(encoding="utf-16") == "KEY=1"


def test_the_shell_s_own_setting_is_pointed_out(computer):
    (computer / ".env").write_text("COURSE_MODEL=openai:gpt")
    chosen_model()
    switch.switch_on()
    assert str(chosen_model()) == "local" and not switch.what_overrides()
    os.environ["COURSE_MODEL"] = "openai:gpt"
    assert "set in your shell" in switch.what_overrides()
