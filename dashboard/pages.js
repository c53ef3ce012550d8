// Every page but the first: a tab's by its path, and an object's by its kind.

import { calendarPage } from "./calendar.js";
import { groupPage, nodesPage, requestPage } from "./nodes.js";
import { clusterPage, oneFleetPage } from "./groups.js";
import { releasePage } from "./release.js";
import { streamPage, updatesPage } from "./updates.js";
import { waitingPage } from "./waiting.js";

export { actionDialog } from "./actions.js";

export const PAGES = {
  waiting: waitingPage,
  calendar: calendarPage,
  updates: updatesPage,
  nodes: nodesPage,
  Release: releasePage,
  Cluster: clusterPage,
  Fleet: oneFleetPage,
  UpdateStream: streamPage,
  NodeGroup: groupPage,
  CycleNodeRequest: requestPage,
};
