/** @type {Promise<unknown>} */
let last = Promise.resolve();

/**
 * Runs `work` when all earlier turns have ended. The panels share one GPU, so this keeps each one's work out of the
 * others' timings.
 * @template T
 * @param {() => T | Promise<T>} work
 * @returns {Promise<T>}
 */
export function inTurn(work) {
  const result = last.then(work);
  last = result.catch(() => {});
  return result;
}

/**
 * Returns a function that asks for a turn of `work`. Requests that come while one is waiting share it.
 * @param {() => Promise<void>} work
 */
export function onRequest(work) {
  let isWaiting = false;
  return () => {
    if (isWaiting) return;
    isWaiting = true;
    inTurn(() => {
      isWaiting = false;
      return work();
    });
  };
}
