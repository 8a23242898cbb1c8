"""The operator's settings: EXCISE_* variables, then config.toml in EXCISE_HOME. Never a request or a repository."""

import tomllib
from typing import Annotated, Any

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from ..graph.errors import Code, ExciseError
from ..schema.options import Options

Names = Annotated[list[str], NoDecode]


# The bases type `model_config` differently, and pydantic merges the two.
class Settings(BaseSettings, Options):  # pyright: ignore[reportIncompatibleVariableOverride]
    model_config = SettingsConfigDict(env_prefix="EXCISE_", env_ignore_empty=True, extra="forbid")

    workspace: str | None = Field(default=None, description="By default one per repository root, else `default`.")
    token: SecretStr | None = Field(default=None, description="The admin's token. Unset, one is made at first start.")
    neo4j_uri: str | None = Field(default=None, description="Use Neo4j in place of the embedded store.")
    neo4j_user: str = Field(default="neo4j", description="The Neo4j user.")
    neo4j_password: SecretStr | None = Field(default=None, description="That user's password.")
    neo4j_database: str = Field(default="neo4j", description="The Neo4j database.")
    allowed_hosts: Names = Field(default=[], description="Host names to answer to, besides loopback.")
    allowed_origins: Names = Field(default=[], description="Origins of your own dashboards.")
    graphiql: bool = Field(default=True, description="Serve GraphiQL, whose page loads scripts from a public CDN.")
    max_body_bytes: PositiveInt = Field(default=32 * 2**20, description="The largest request body.")

    @field_validator("allowed_hosts", "allowed_origins", mode="before")
    @classmethod
    def _split_on_commas(cls, value: Any) -> Any:
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def load_settings(**overrides: Any) -> Settings:
    try:
        given = Settings(**overrides)
        home = given.home.expanduser().absolute()
        path = home / "config.toml"
        in_file = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
        chosen: dict[str, Any] = {name: getattr(given, name) for name in given.model_fields_set} | {"home": home}
        return Settings(**in_file | chosen)
    except ValidationError as error:
        # Without the rejected value, which may be a secret.
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ExciseError(Code.INVALID_INPUT, f"A setting is wrong. {problems}.") from None
    except SettingsError as error:
        raise ExciseError(Code.INVALID_INPUT, f"A setting is wrong: {error}. Write lists and tables as JSON.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ExciseError(Code.INVALID_INPUT, f"config.toml in EXCISE_HOME is not UTF-8 TOML: {error}.") from None
