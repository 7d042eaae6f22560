// Requests to the studio. Addresses are relative, so each carries the page's token.

const UNREACHABLE = "The studio has stopped. Run “cpde studio” again, and open the address that it prints.";

export class Failure extends Error {
  /** `isFinal` says that asking again cannot help. */
  constructor(message, isFinal = false) {
    super(message);
    this.isFinal = isFinal;
  }
}

export async function request(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    throw new Failure(UNREACHABLE);
  }
  if (response.ok) return response;
  if (response.status === 403) throw new Failure(UNREACHABLE);
  const { error } = await response.json().catch(() => ({}));
  throw new Failure(error ?? "Something went wrong. The terminal says what.", response.status < 507);
}

export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, options)).json();
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A function that runs `work`, or if that is still at it, runs it once more afterwards. */
export function oneAtATime(work) {
  let [isBusy, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      await work().catch((error) => {
        // The page's banner tells of a studio that has stopped.
        if (!(error instanceof Failure)) reportError(error);
      });
    }
    isBusy = false;
  };
}
