import type { Node, TestContext } from "fuzzy-monkey";
import { admin, result, stateFile } from "./_admin.js";

function configuration({ name, ip }: Node): string {
  return `<configuration><resources>
  <primitive id="${name}" class="ocf" provider="pacemaker" type="remote">
    <instance_attributes id="remote-options"><nvpair id="remote-server" name="server" value="${ip}"/></instance_attributes>
    <operations><op id="remote-monitor" name="monitor" interval="2s" timeout="5s"/></operations>
  </primitive>
  <primitive id="guest" class="ocf" provider="pacemaker" type="Dummy">
    <operations><op id="guest-monitor" name="monitor" interval="2s"/></operations>
  </primitive>
</resources><constraints>
  <rsc_location id="guest-on-remote" rsc="guest" node="${name}" score="INFINITY" resource-discovery="exclusive"/>
</constraints></configuration>`;
}

/** Connects the cluster to the remote node and starts the resource `guest` there, for as long as `use` takes. */
export async function withRemote(
  context: TestContext,
  use: (remote: Node, operator: Node) => Promise<unknown>,
): Promise<void> {
  const { cluster, pick, log, audit, checkpoint } = context;
  const remote = await pick("remote", cluster.role("remote"));
  const operator = await pick("operator", "up");
  const expectGuest = (expect: "all" | "none"): Promise<void> => {
    audit({ name: "guest", roles: ["remote"], run: ["test", "-e", stateFile("guest")], expect });
    return checkpoint();
  };
  await log.expect([result("start", remote.name), result("start", "guest", remote)], () =>
    admin(
      operator,
      "cibadmin",
      "--modify",
      "--allow-create",
      "--scope",
      "configuration",
      "--xml-text",
      configuration(remote),
    ),
  );
  await expectGuest("all");
  await use(remote, operator);
  await expectGuest("all");
  await log.expect([result("stop", "guest", remote), result("stop", remote.name)], async () => {
    for (const resource of ["guest", remote.name])
      await admin(
        operator,
        "crm_resource",
        "--resource",
        resource,
        "--meta",
        "-p",
        "target-role",
        "-v",
        "Stopped",
      );
  });
  await expectGuest("none");
  // Pacemaker fences a remote node whose state is removed while its history is still being cleaned up.
  for (const step of [
    ["crm_resource", "--cleanup"],
    ["cibadmin", "--delete-all", "--force", "--xpath", `//rsc_location[@rsc='guest' or @rsc='${remote}']`],
    ["crm_resource", "--resource", "guest", "--delete", "--resource-type", "primitive"],
    ["crm_resource", "--resource", remote.name, "--delete", "--resource-type", "primitive"],
    ["crm_node", "--force", "--remove", remote.name],
  ]) {
    await admin(operator, ...step);
    await admin(operator, "crm_resource", "--wait");
  }
}
