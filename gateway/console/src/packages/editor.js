// Making and editing a package.

import { call, send } from "../api.js";
import { termsOf } from "../metrics/tariff.js";
import { ask, ifStillWanted } from "../ui/dialog.js";
import { edit } from "../ui/edit.js";
import { warnings } from "../ui/problem.js";
import { readNow } from "../ui/read.js";
import { allMetrics } from "../usage/catalog.js";
import { PACKAGES, allPackages, packageRoute } from "./catalog.js";
import { packageForm } from "./fields.js";

/** A change of any other makes a new version. */
const SHARED_BY_VERSIONS = ["name", "tier", "platform_tier", "features"];

async function readCatalog() {
  const [metrics, packages] = await Promise.all([allMetrics(readNow), allPackages(readNow)]);
  return { metrics, packages };
}

/** In the shape of its form. @param {string} id @returns {Promise<Api.Package>} */
async function readPackage(id) {
  const stored = await call("GET", packageRoute(id));
  // A fraction is read as text, to keep an amount's digits, and a feature must keep its kind.
  if (Object.values(stored.features ?? {}).some((value) => typeof value === "string" && /^-?\d+\.\d/.test(value))) {
    stored.features = (await (await send("GET", packageRoute(id))).json()).data.features;
  }
  const prices = Object.entries(stored.prices ?? {}).map(([metric, price]) => [metric, termsOf(price)]);
  return { ...stored, prices: Object.fromEntries(prices) };
}

export async function createPackage() {
  const catalog = await ifStillWanted(readCatalog());
  if (!catalog) return;
  const { fields, read } = packageForm({}, catalog);
  let id = "";
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    ({ id } = await call("POST", PACKAGES, { body: { id: values.text("id"), ...read(values) } }));
    return `Created the package ${id}.`;
  }
  const done = () => (location.hash = `#/packages/${id}`);
  ask({ title: "New package", fields, verb: "Create", submit, done, style: "wide" });
}

/** @param {string} id @param {() => unknown} done */
export async function editPackage(id, done) {
  const catalog = await ifStillWanted(readCatalog());
  if (!catalog) return;
  const warn = warnings();
  /** @type {ReturnType<typeof packageForm>} */
  let form;
  await edit({
    what: `the package ${id}`,
    read: () => readPackage(id),
    fields: (stored) => (form = packageForm(stored, catalog)).fields,
    body: (values) => form.read(values),
    save({ changed, etag }) {
      const isNewVersion = Object.keys(changed).some((name) => !SHARED_BY_VERSIONS.includes(name));
      warn(isNewVersion && "This makes a new version. Those who have subscribed keep theirs until you migrate them.");
      return call("PATCH", packageRoute(id), { body: changed, etag });
    },
    done,
    style: "wide",
  });
}
