// The parts of the demo page that need no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { planSum, sumAll } from "../demo/reference.js";
import { inAscii, labelsOf } from "../demo/subscripts.js";
import { UndoHistory } from "../demo/undo.js";

function undoAll(history) {
  const seen = [history.current];
  while (history.canMove(-1)) {
    history.move(-1);
    seen.push(history.current);
  }
  return seen;
}

test("a run of changes is one entry, and a change after an undo loses nothing", () => {
  const history = new UndoHistory("start");
  for (const entry of ["a", "ab", "abc"]) history.record(entry, "typing");
  history.move(-1);
  history.record("x", "typing");
  assert.deepEqual(undoAll(history), ["x", "start", "abc", "start"]);
});

test("a history survives being stored, and a damaged one is dropped", () => {
  const history = new UndoHistory("0");
  for (let entry = 1; entry <= 500; entry++) history.record(`${entry}`);
  const seen = undoAll(new UndoHistory("new", JSON.parse(JSON.stringify(history))));
  assert.deepEqual([seen.length, seen[0], seen.at(-1)], [200, "500", "301"]);
  for (const saved of [null, 3, {}, { entries: [1], index: 0 }, { entries: ["a"], index: 1 }]) {
    assert.deepEqual(undoAll(new UndoHistory("new", saved)), ["new"]);
  }
});

test("subscripts are read as keyboards and papers spell them", () => {
  for (const typed of ["…i,ij->j", "...i，ij→j", " ...i,ij⟶j ", "...i,ij—>j", "...ᵢ,ᵢⱼ=>ⱼ"]) {
    assert.equal(inAscii(typed), "...i,ij->j");
  }
  assert.deepEqual(labelsOf("bα...,αB...").output, ["...", "B", "b"]);
});

test("the reference sums a chain in a cheap order, and reads diagonals", () => {
  const sizes = new Map(Object.entries({ i: 2, j: 3 }));
  const tensors = [
    { labels: ["i", "i"], data: [2, 100, 100, 3] },
    { labels: ["j", "i"], data: [1, 2, 3, 4, 5, 6] },
    { labels: [], data: [10] },
  ];
  const terms = tensors.map(({ labels }) => labels);
  assert.equal(sumAll(tensors, planSum(terms, sizes).order, sizes), 10 * (2 * 9 + 3 * 12));
  const chain = ["ab", "bc", "cd", "de"].map((term) => [...term]);
  assert.ok(planSum(chain, new Map([..."abcde"].map((label) => [label, 100]))).cost < 1e5);
});
