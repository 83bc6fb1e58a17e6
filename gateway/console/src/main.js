// Shows the page that the address names, or asks for a token.

import { READS_EXACTLY, events, session } from "./api.js";
import { customersPage } from "./customers/page.js";
import { keysPage } from "./keys/page.js";
import { limitsPage } from "./limits/page.js";
import { metricPage } from "./metrics/detail.js";
import { metricsPage } from "./metrics/list.js";
import { planPage } from "./plans/detail.js";
import { plansPage } from "./plans/list.js";
import { askForToken, signInPage } from "./sign-in.js";
import { statementsPage } from "./statements/page.js";
import { statementPage } from "./statements/sheet.js";
import { h } from "./ui/dom.js";
import { usagePage } from "./usage/page.js";

/** By section. @type {Record<string, (id: string) => Node[]>} */
const PAGES = {
  plans: (id) => (id ? planPage(id) : plansPage()),
  metrics: (name) => (name ? metricPage(name) : metricsPage()),
  usage: usagePage,
  customers: customersPage,
  statements: (id) => (id ? statementPage(id) : statementsPage()),
  keys: keysPage,
  limits: limitsPage,
};

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} [refusal] Why the last token stopped working. */
function render(refusal) {
  const [, section, id = ""] = location.hash.split("?")[0].split("/");
  const current = Object.hasOwn(PAGES, section) ? section : "plans";

  part("nav").hidden = part("#sign-out").hidden = !session.token;
  part("#principal").textContent = session.principal;
  for (const link of part("nav").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#/${current}` ? "page" : null;
  }
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  part("main").replaceChildren(...(session.token ? PAGES[current](id) : signInPage(render, refusal)));
  document.title = `${part("h1").textContent} · Snug`;
  part(session.token ? "h1" : "main input").focus();
}

/** @param {string} [refusal] */
function signOut(refusal) {
  session.end();
  render(refusal);
}

/** A form that is open keeps what was typed. @param {import("./api.js").ApiError} error */
function onUnauthorized({ message }) {
  if (!session.token) return;
  if (document.querySelector("dialog")) askForToken(message, render);
  else signOut(message);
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
events.unauthorized = onUnauthorized;
part("#sign-out").addEventListener("click", () => signOut());
if (READS_EXACTLY) {
  addEventListener("hashchange", () => render());
  render();
} else {
  part("main").replaceChildren(
    h("p", {}, "This browser would round long amounts. The console needs one of 2025 or later."),
  );
}
