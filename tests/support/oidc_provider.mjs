// Two issuers of the real oidc-provider, on loopback, which sign with one key. Any password passes.
// A login is the account's groups, joined by "+". A resource is the audience of the JWT that it gives.
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";

const { ports, callbacks, secret } = JSON.parse(process.argv[2]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const claimsOf = (login) => ({ email: `${login}@example.test`, groups: login.split("+") });

const settings = {
  jwks: { keys: [key] },
  clients: [
    { client_id: "console", client_secret: secret, redirect_uris: callbacks },
    { client_id: "terminal", token_endpoint_auth_method: "none", redirect_uris: callbacks },
  ],
  pkce: { required: () => true },
  claims: { openid: ["sub"], email: ["email"], groups: ["groups"] },
  findAccount: (_, login) => ({ accountId: login, claims: () => ({ sub: login, ...claimsOf(login) }) }),
  extraTokenClaims: (_, token) => claimsOf(token.accountId),
  features: {
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ scope: "api late", audience, accessTokenFormat: "jwt" }),
    },
  },
  formats: {
    customizers: {
      jwt: (_, token, jwt) => {
        if (token.scopes.has("late")) jwt.payload.exp = jwt.payload.iat - 120;
      },
    },
  },
};

for (const port of ports) {
  const provider = new Provider(`http://127.0.0.1:${port}`, settings);
  provider.use(async (context, next) => {
    await next();
    // Its pages import a font from another host.
    if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
  });
  provider.listen(port, "127.0.0.1");
}
