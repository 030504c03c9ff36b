import {
  cancelOperation,
  changeRate,
  createOperation,
  pauseOperation,
  startOperation,
} from "../../broker/operations/control.ts";
import { getOperation, listOperations } from "../../broker/operations/receipts.ts";
import type { operationRoutes } from "../../contract/routes/operations.ts";
import type { Handlers } from "../handler.ts";

export const operationHandlers: Handlers<typeof operationRoutes> = {
  createOperation: ({ broker, actor }, { body }) => createOperation(broker, actor, body),
  listOperations: ({ broker, actor }, { query }) => listOperations(broker, actor, query),
  getOperation: ({ broker, actor }, { params }) => getOperation(broker, actor, params.id),
  startOperation: ({ broker, actor }, { params, body }) => startOperation(broker, actor, params.id, body),
  putOperationRate: ({ broker, actor }, { params, body }) => changeRate(broker, actor, params.id, body.ratePerSecond),
  pauseOperation: ({ broker, actor }, { params }) => pauseOperation(broker, actor, params.id),
  cancelOperation: ({ broker, actor }, { params }) => cancelOperation(broker, actor, params.id),
};
