/** @file Calls to the server, and saving the files that it returns. */

import { createElement } from "./dom.js";

export class ConflictError extends Error {}

/** @param {string} path @param {BodyInit} body @returns {Promise<any>} */
async function sendRequest(path, body) {
  const response = await fetch(`api/${path}`, { method: "POST", body }).catch(() => null);
  if (!response || response.status === 403) {
    throw new Error("The workbench has stopped. Start it again: your earlier edits are saved.");
  }
  const data = await response.json();
  if (response.status === 409) throw new ConflictError(data.error);
  if (!response.ok) throw new Error(data.error);
  return data;
}

/** Call a method of `Api`. @param {string} method @param {object} parameters */
export function callApi(method, parameters = {}) {
  return sendRequest(method, JSON.stringify(parameters));
}

/**
 * @param {string} method
 * @param {File} file
 * @param {Record<string, string>} parameters
 * @returns {Promise<string>}
 */
export function uploadFile(method, file, parameters = {}) {
  return sendRequest(`${method}?${new URLSearchParams({ ...parameters, name: file.name })}`, file);
}

/** @param {import("./types.js").Export} exported */
export function saveFiles(exported) {
  for (const [download, base64] of Object.entries(exported.files)) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    createElement("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

/**
 * Wrap `task` so that calls never overlap. Calls during a run cause exactly one more run.
 * @param {() => Promise<void>} task
 */
export function coalesceCalls(task) {
  let isRunning = false;
  let isRequested = false;
  return async () => {
    isRequested = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isRequested) {
        isRequested = false;
        await task();
      }
    } finally {
      isRunning = false;
    }
  };
}
