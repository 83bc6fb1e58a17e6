import { call, send, session } from "./api.js";
import { command, h, heading } from "./ui/dom.js";
import { field, form } from "./ui/form.js";
import { problem } from "./ui/panel.js";

/** @param {() => void} done @param {string} [refusal] */
export function signInPage(done, refusal) {
  /** @param {import("./ui/form.js").Values} values */
  async function signIn(values) {
    // People paste the whole `export` line, or the header.
    const token = values.text("token").match(/[\w-]+\.[\w-]+\.[\w-]+/)?.[0];
    if (!token) throw new Error("that is not a token, which has three parts with dots between them");
    const me = await send("GET", "/api/v1/rate-limits/me", { token }).then((response) => response.json());
    // That route takes a bad token for an anonymous caller, so another must say what is wrong with it.
    if (me.principal_id.startsWith("ip:"))
      await call("GET", "/api/v1/throttle/plans", { token, query: { page_size: 1 } });
    session.begin(token, me.principal_id);
    done();
  }

  const token = field("Token", "token", { type: "password", required: true, hint: "It stays in this tab alone." });
  return [
    h(
      "section",
      { class: "card sign-in" },
      heading("Sign in"),
      refusal && problem(`You were signed out: ${refusal}`),
      h("p", {}, "Paste a token from your identity provider, or make one beside the server:"),
      command("snug token --sub me --admin"),
      form([token], "Sign in", signIn),
    ),
  ];
}
