import { send } from "../api.js";
import { h } from "./dom.js";

/** Saves a route's CSV. @param {string} route @param {import("../api.js").Query} query @param {string[]} name Its parts. */
export async function download(route, query, name) {
  const pages = [];
  for (let cursor = ""; cursor || !pages.length;) {
    const reply = await send("GET", route, { query: { ...query, cursor, format: "csv" } });
    const text = await reply.text();
    // Each page has the header.
    pages.push(pages.length ? text.slice(text.indexOf("\n") + 1) : text);
    cursor = reply.headers.get("snug-next-cursor") ?? "";
  }
  const href = URL.createObjectURL(new Blob(pages, { type: "text/csv" }));
  h("a", { href, download: `${name.join("_").replace(/[^\p{L}\p{N}._-]+/gu, "-")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
