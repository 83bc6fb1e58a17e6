import { customerPage } from "./detail.js";
import { searchPage } from "./search.js";

/** @param {string} id */
export const customersPage = (id) => (id ? customerPage(id) : searchPage());
