// Preloaded into others' servers, which would listen on every interface. Connections to other hosts fail too.

const net = require("net");
const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (...args) {
  if (!/^\d+$/.test(args[0]) || typeof args[1] === "string") return listen.apply(this, args);
  const ready = args.find((arg) => typeof arg === "function");
  if (ready) this.once("listening", ready);
  // Naming a host in listen() binds later, and callers read address() straight away.
  this._listen2("127.0.0.1", Number(args[0]), 4, 511, undefined, 0);
  return this;
};

const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const first = Array.isArray(args[0]) ? args[0][0] : args[0];
  const host = first && typeof first === "object" ? (first.path ? null : first.host) : args[1];
  if (typeof host !== "string" || LOOPBACK.includes(host)) return connect.apply(this, args);
  const refusal = new Error(`not loopback: ${host}`);
  // For a request with its own Host header, Node names that host, and gives the URL's address through `lookup`.
  const { lookup } = first;
  if (lookup) {
    first.lookup = (name, options, done) =>
      lookup(name, options, (error, found, family) => {
        const isLocal = [found].flat().every((place) => LOOPBACK.includes(place?.address ?? place));
        done(error ?? (isLocal ? null : refusal), found, family);
      });
    if (!net.isIP(host)) return connect.apply(this, args);
  }
  process.nextTick(() => this.destroy(refusal));
  return this;
};
