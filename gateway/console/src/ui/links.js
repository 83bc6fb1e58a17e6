// Links from one page to another.

import { addressOf } from "./address.js";
import { h, name } from "./dom.js";

/** @param {string} id @param {string} [metric] */
export const customerAddress = (id, metric) => addressOf(`customers/${encodeURIComponent(id)}`, { metric });

/** @param {string} id @param {string} [metric] */
export const customerLink = (id, metric) => h("a", { href: customerAddress(id, metric) }, name(id));

/** @param {string} metric */
export const metricLink = (metric) => h("a", { href: `#/metrics/${metric}` }, name(metric));

/** @param {string} id @param {string} text */
export const statementLink = (id, text) => h("a", { href: `#/statements/${id}` }, text);

/** @param {string} page @param {string} text */
export const backLink = (page, text) => h("a", { class: "back", href: `#/${page}` }, text);
