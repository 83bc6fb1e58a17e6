import { call, session } from "./api.js";
import { ask } from "./ui/dialog.js";
import { command, h, heading } from "./ui/dom.js";
import { field, form } from "./ui/form.js";
import { problem } from "./ui/problem.js";

const RENEWAL = "Sign in again";

const tokenField = () =>
  field("Token", "token", { type: "password", required: true, hint: "It stays in this tab alone." });

/** @param {import("./ui/values.js").Values} values */
async function signIn(values) {
  // People paste the whole `export` line, or the header.
  const token = values.text("token").match(/[\w-]+\.[\w-]+\.[\w-]+|snug_\w+/)?.[0];
  if (!token) {
    throw new Error("that is not a token: a JWT has three parts with dots between them, and a key starts with snug_");
  }
  session.begin(token, await call("GET", "/api/v1/caller", { token }));
}

/** @param {() => void} done @param {string} [refusal] */
export const signInPage = (done, refusal) => [
  h(
    "section",
    { class: "card sign-in" },
    heading("Sign in"),
    refusal && problem(`You were signed out: ${refusal}`),
    h("p", {}, "Paste an API key or a token from your identity provider, or make one beside the server:"),
    command("snug token --sub me --admin"),
    form([tokenField()], "Sign in", (values) => signIn(values).then(() => done())),
  ),
];

/** Over a form that is open. @param {string} refusal @param {() => void} startAgain For a token of someone else's. */
export function askForToken(refusal, startAgain) {
  if (document.querySelector(`dialog[aria-label="${RENEWAL}"]`)) return;
  const before = session.principal;
  const why = h("p", {}, `Your token no longer works: ${refusal}. Paste another, and your form will still be there.`);
  const done = () => session.principal === before || startAgain();
  ask({ title: RENEWAL, fields: [why, tokenField()], verb: "Sign in", submit: signIn, done });
}
