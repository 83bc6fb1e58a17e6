import { METER, path } from "../api.js";

export const CUSTOMERS = `${METER}/customers`;
export const OVERVIEW = `${METER}/overview`;

/** @param {string} id */
export const customerRoute = (id) => CUSTOMERS + path`/${id}`;
