// Shows the page that the address names, or asks for a token.

import { events, session } from "./api.js";
import { limitsPage } from "./limits/page.js";
import { planPage } from "./plans/detail.js";
import { plansPage } from "./plans/list.js";
import { signInPage } from "./sign-in.js";
import { h } from "./ui/dom.js";
import { usagePage } from "./usage/page.js";

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} [refusal] Why the last token stopped working. */
function render(refusal) {
  const [place, ...query] = location.hash.split("?");
  const [, section, id] = place.split("/");
  const current = section === "usage" || section === "limits" ? section : "plans";
  const pages = {
    plans: () => (id ? planPage(id) : plansPage()),
    usage: () => usagePage(new URLSearchParams(query.join("?"))),
    limits: limitsPage,
  };

  part("nav").hidden = part("#sign-out").hidden = !session.token;
  part("#principal").textContent = session.principal;
  for (const link of part("nav").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#/${current}` ? "page" : null;
  }
  document.querySelector("dialog")?.close();
  part("main").replaceChildren(...(session.token ? pages[current]() : signInPage(render, refusal)));
  document.title = `${part("h1").textContent} · Snug`;
  part(session.token ? "h1" : "main input").focus();
}

/** @param {string} [refusal] */
function signOut(refusal) {
  session.end();
  render(refusal);
}

let bannerTimer = 0;

/** @param {import("./api.js").ApiError} error */
function showRateLimit(error) {
  const lead = h("strong", {}, "The console has met your platform limit.");
  part("#banner").replaceChildren(h("p", {}, lead, " ", error.message));
  clearTimeout(bannerTimer);
  bannerTimer = setTimeout(() => part("#banner").replaceChildren(), Math.max(error.wait, 5000));
}

const theme = /** @type {HTMLSelectElement} */ (part("#theme"));
const applyTheme = () => (document.documentElement.style.colorScheme = theme.value);
theme.value = localStorage.getItem("snug.theme") ?? theme.value;
theme.addEventListener("change", () => localStorage.setItem("snug.theme", applyTheme()));
applyTheme();

events.rateLimited = showRateLimit;
events.unauthorized = (error) => session.token && signOut(error.message);
part("#sign-out").addEventListener("click", () => signOut());
addEventListener("hashchange", () => render());
render();
