import { z } from "zod";
import { NewOperation, Operation, OperationReceipt, OperationState, Pace, RateChange } from "../operations.ts";
import type { Routes } from "../route.ts";
import { IdParams, idPageFields, Name, NextCursor } from "../values.ts";

export const operationRoutes = {
  createOperation: {
    method: "POST",
    path: "/operations",
    summary: "Freeze a set of deliveries, to preview an action on it or to start it.",
    status: 201,
    body: NewOperation,
    response: OperationReceipt,
  },
  listOperations: {
    method: "GET",
    path: "/operations",
    summary: "List operations, newest first. Those never started are left out unless a state is given.",
    query: z.strictObject({
      topic: Name.optional(),
      state: OperationState.optional(),
      ...idPageFields,
    }),
    response: z.object({ operations: z.array(Operation), nextCursor: NextCursor }),
  },
  getOperation: {
    method: "GET",
    path: "/operations/{id}",
    summary: "Read an operation's progress and outcomes.",
    params: IdParams,
    response: OperationReceipt,
  },
  startOperation: {
    method: "POST",
    path: "/operations/{id}/start",
    summary: "Start a draft or resume a paused operation, at a new pace if one is given.",
    params: IdParams,
    body: Pace,
    response: OperationReceipt,
  },
  putOperationRate: {
    method: "PUT",
    path: "/operations/{id}/rate",
    summary: "Change or lift the rate of an operation that has not ended. One that is paused stays paused.",
    params: IdParams,
    body: RateChange,
    response: OperationReceipt,
  },
  pauseOperation: {
    method: "POST",
    path: "/operations/{id}/pause",
    summary: "Pause a running operation.",
    params: IdParams,
    response: OperationReceipt,
  },
  cancelOperation: {
    method: "POST",
    path: "/operations/{id}/cancel",
    summary: "Stop an operation for good. What it has applied stays applied.",
    params: IdParams,
    response: OperationReceipt,
  },
} satisfies Routes;
