// Where the packages are.

import { METER, path } from "../api.js";
import { may } from "../permissions.js";
import { h } from "../ui/dom.js";
import { readAll } from "../ui/list.js";

export const PACKAGES = `${METER}/packages`;

/** @param {string} id */
export const packageRoute = (id) => PACKAGES + path`/${id}`;

/** A deployment has at most 1,000. @param {import("../ui/panel.js").Read} read @returns {Promise<Api.Package[]>} */
export const allPackages = (read) => readAll(read, PACKAGES, "packages");

/** @param {Api.Package[]} packages @returns {[string, string][]} */
export const packageChoices = (packages) => packages.map(({ id, name }) => [id, name]);

/** @param {string} id */
export const packageLink = (id, text = id) =>
  may("read", "meter:delegate") ? h("a", { href: `#/packages/${id}` }, text) : text;
