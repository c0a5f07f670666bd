from tests.parties.conftest import ann, api, audited, bob, operator

__all__ = ["ann", "api", "audited", "bob", "operator"]
