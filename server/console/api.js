// Calls the server that this page came from. Paths are relative, so a proxy may add a prefix.

export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} id */
export const modelPath = (id) => `models/${encodeURIComponent(id)}`;

/** @param {string} token */
export const useToken = (token) => sessionStorage.setItem("token", token);

/**
 * Throws an ApiError unless the call succeeds.
 * @param {string} path
 * @param {Blob | object} [body] A file or a message. With one, the call is a POST.
 * @returns {Promise<Response>}
 */
export async function send(path, body) {
  const token = sessionStorage.getItem("token");
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const reply = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    headers,
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "the server cannot be reached");
  });
  if (reply.ok) return reply;
  const error = await reply.json().catch(() => ({ message: `HTTP status ${reply.status}` }));
  throw new ApiError(reply.status, error.message);
}

/** @param {string} path @param {Blob | object} [body] @returns {Promise<any>} */
export const call = async (path, body) => (await send(path, body)).json();
