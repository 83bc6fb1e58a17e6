// What `#crypto` is in Node.js, which has no global `crypto` before version 19.
export { webcrypto } from "node:crypto";
