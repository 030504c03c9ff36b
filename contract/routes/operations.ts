import { z } from "zod";
import { NewOperation, Operation, OperationState, Pace, RateChange, Receipt } from "../operations.ts";
import type { Routes } from "../route.ts";
import { Id, Name, NextCursor, pageFields } from "../values.ts";

const OperationParams = z.object({ id: Id });

export const operationRoutes = {
  createOperation: {
    method: "POST",
    path: "/operations",
    summary: "Freeze a set of deliveries, to preview an action on it or to start it.",
    status: 201,
    body: NewOperation,
    response: Receipt,
  },
  listOperations: {
    method: "GET",
    path: "/operations",
    summary: "List operations, newest first. Those never started are left out unless a state is given.",
    query: z.strictObject({
      topic: Name.optional(),
      state: OperationState.optional(),
      limit: pageFields.limit,
      cursor: Id.optional(),
    }),
    response: z.object({ operations: z.array(Operation), nextCursor: NextCursor }),
  },
  getOperation: {
    method: "GET",
    path: "/operations/{id}",
    summary: "Read an operation's progress and outcomes.",
    params: OperationParams,
    response: Receipt,
  },
  startOperation: {
    method: "POST",
    path: "/operations/{id}/start",
    summary: "Start a draft or resume a paused operation, at a new pace if one is given.",
    params: OperationParams,
    body: Pace,
    response: Receipt,
  },
  putOperationRate: {
    method: "PUT",
    path: "/operations/{id}/rate",
    summary: "Change or lift the rate of an operation that has not ended. One that is paused stays paused.",
    params: OperationParams,
    body: RateChange,
    response: Receipt,
  },
  pauseOperation: {
    method: "POST",
    path: "/operations/{id}/pause",
    summary: "Pause a running operation.",
    params: OperationParams,
    response: Receipt,
  },
  cancelOperation: {
    method: "POST",
    path: "/operations/{id}/cancel",
    summary: "Stop an operation for good. What it has applied stays applied.",
    params: OperationParams,
    response: Receipt,
  },
} satisfies Routes;
