// The pages of a Cluster and of a Fleet.

import { windowCard } from "./calendar.js";
import { clusterKey, grids, stages } from "./fleet.js";
import { commandsCard, conditionsCard, objectPage } from "./object.js";
import * as ui from "./parts.js";
import { list } from "./store.js";

export function clusterPage(cluster) {
  const releases = list("Release").filter((release) => clusterKey(release) === cluster.key);
  const facts = ui.facts([
    ["Kubernetes", cluster.status?.kubernetesVersion],
    ["Connection", cluster.spec?.connectionMode],
    ["Releases", releases.length],
  ]);
  const side = [commandsCard([ui.pauseCommand(cluster, "cluster")]), conditionsCard(cluster)];
  return objectPage(cluster, facts, [windowCard(cluster), grids(releases)], side);
}

export function oneFleetPage(fleet) {
  const { name, namespace } = fleet.metadata;
  const { releases, healthy, syncing, pending, failed, skipped, heldRemoval } = fleet.status ?? {};
  const isMember = ({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === fleet.metadata.uid);
  const facts = ui.facts([
    ["Releases", releases],
    ["Healthy", healthy],
    ["Syncing", syncing],
    ["Pending", pending],
    ["Failed", failed],
    ["Skipped", skipped],
  ]);
  const commands = [
    heldRemoval && ui.command("Review the held removal", ["fleet", "prune", name], namespace),
    ui.pauseCommand(fleet, "fleet"),
  ];
  const progress = stages(fleet.status?.stages);
  const main = [progress && ui.card("Stages", null, progress)];
  return [
    objectPage(fleet, facts, main, [commandsCard(commands), conditionsCard(fleet)]),
    grids(list("Release").filter(isMember)),
  ];
}
