"""OpenID Connect: people's own sign-in, at their company's identity provider."""
