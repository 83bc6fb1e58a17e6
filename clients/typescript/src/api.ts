import type { Amount, AmountInput } from "./amount.js";
import type { Call, Http } from "./http.js";
import type { paths } from "./openapi.js";

/** The slowest route, `erase`, works for up to a minute. */
const TIMEOUT_MS = 70_000;

type Method = "get" | "post" | "put" | "patch" | "delete";
type RouteLike<Shape> = { [R in keyof paths]: paths[R] extends Shape ? R : never }[keyof paths];
type Route<M extends Method> = RouteLike<Record<M, object>>;
type CsvRoute = RouteLike<{ get: { responses: { 200: { content: { "text/csv": string } } } } }>;

/** A request takes an amount in more forms than a reply gives. */
type Input<T> = T extends Amount ? AmountInput : T extends object ? { [Name in keyof T]: Input<T[Name]> } : T;
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : never;
type Unwrapped<Body> = Body extends { data: infer Data } ? Data : Body;

type PathOf<R extends keyof paths> = paths[R]["parameters"] extends { path: infer Path } ? { path: Path } : unknown;
/** `format` would change the reply's type, so `csv` sets it. */
type QueryOf<Operation> = Operation extends { parameters: infer Parameters extends { query?: unknown } }
  ? { [Name in keyof Parameters as Name & "query"]: Parameters[Name] & { format?: never } }
  : unknown;
type BodyOf<Operation> = Operation extends { requestBody: infer Body } ? { body: Input<Json<Body>> } : unknown;
type Extras = Partial<Pick<Call, "headers" | "idempotencyKey" | "timeoutMs" | "signal">>;
type Options<R extends keyof paths, M extends Method> = PathOf<R> & QueryOf<paths[R][M]> & BodyOf<paths[R][M]> & Extras;
type Arguments<Given> = Extras extends Given ? [options?: Given] : [options: Given];

type Result<Operation> = Operation extends { responses: infer Replies }
  ? Unwrapped<Json<Replies[keyof Replies & (200 | 201 | 202)]>>
  : never;

type Verb<M extends Method> = <R extends Route<M>>(
  route: R,
  ...options: Arguments<Options<R, M>>
) => Promise<Result<paths[R][M]>>;

/** Every route, by its method and its path in the OpenAPI document. A call gives `data`, and is not retried. */
export type Api = { readonly [M in Method]: Verb<M> } & {
  /** Gets a report or statements as CSV. */
  readonly csv: <R extends CsvRoute>(route: R, ...options: Arguments<Options<R, "get">>) => Promise<string>;
};

/** `onSuccess` sees each call that Snug has carried out. */
export function createApi(http: Http, onSuccess: (route: string, call: Partial<Call>) => void): Api {
  function verb(method: string, fixedQuery?: Call["query"]) {
    return async (route: string, options: Partial<Call> = {}) => {
      const query = { ...options.query, ...fixedQuery };
      const reply = await http.send(method, route, { ...options, query, timeoutMs: options.timeoutMs ?? TIMEOUT_MS });
      onSuccess(route, options);
      return reply.data;
    };
  }
  return {
    get: verb("GET"),
    post: verb("POST"),
    put: verb("PUT"),
    patch: verb("PATCH"),
    delete: verb("DELETE"),
    csv: verb("GET", { format: "csv" }),
  } as Api;
}
