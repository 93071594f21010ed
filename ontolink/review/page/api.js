// Requests to the server. The token arrives after the "#" of the address, which a browser sends to nobody.

const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  localStorage.setItem("token", given); // Only pages on this port can read it, so a second tab needs no link.
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

/** `status` is 0 if the server did not answer. */
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get unreachable() {
    return this.status === 0 || this.status === 401;
  }
}

export async function request(path, body = {}) {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Failure(0, "ontolink review does not answer.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Failure(response.status, typeof detail === "string" ? detail : "The server refused the request.");
}

export const ask = async (path, body) => (await request(path, body)).json();

const concepts = new Map();

/** A concept's definition, synonyms, parents and children, or null if the ontology has no such concept. */
export async function conceptOf(id) {
  if (!concepts.has(id)) concepts.set(id, await ask("concept", { id }));
  return concepts.get(id);
}
