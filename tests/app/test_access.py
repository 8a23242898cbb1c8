"""The operator's settings and tokens."""

from excise.app.settings import load_settings


def test_the_settings_file_is_found_in_a_home_that_starts_with_a_tilde(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text("grace_days = 90")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("EXCISE_HOME", "~")
    assert load_settings().grace_days == 90


def test_a_token_that_is_not_text_is_unknown(api):
    assert api.service.tokens.identify("\ud800.secret") is None
