import { send } from "../api.js";
import { h } from "./dom.js";

/** Saves a route's CSV. @param {string} route @param {import("../api.js").Query} query @param {string[]} name Its parts. */
export async function download(route, query, name) {
  const reply = await send("GET", route, { query: { ...query, format: "csv" } });
  const file = await reply.blob().catch(() => Promise.reject(new Error("it broke off midway, so no file was saved")));
  const href = URL.createObjectURL(file);
  h("a", { href, download: `${name.join("_").replace(/[^\p{L}\p{N}._-]+/gu, "-")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
