/** Listens on the Unix socket that is the program's argument, or else on a free port. */
export function listen(server) {
  const path = process.argv[2];
  const where = path ? { path, writableAll: true } : { host: "127.0.0.1", port: 0 };
  server.listen({ ...where, backlog: 2048 }, () => console.log(JSON.stringify({ port: server.address().port ?? 0 })));
}
