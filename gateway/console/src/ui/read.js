import { call } from "../api.js";

/** For a form that is about to open, which has no panel to wait in. @type {import("./panel.js").Read} */
export const readNow = (route, query) => call("GET", route, { query });
