import { METER, path } from "../api.js";

export const STATEMENTS = `${METER}/statements`;
export const SENDER = `${METER}/sender`;
export const CLOSES = `${METER}/closes`;

/** @param {string | null} id */
export const statementRoute = (id) => STATEMENTS + path`/${id ?? ""}`;
