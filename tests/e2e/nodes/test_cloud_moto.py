"""The AWS provider against moto, which checks signatures and the policy in docs/nodes/cloud.md."""

import json
import re
from contextlib import closing

import pytest

from lab import nodes
from lab.moto import REGION, Moto, policy
from lab.tools import ROOT
from lab.wait import wait_for

POLICIES = re.findall(r"```json\n(.*?)```", (ROOT / "docs/nodes/cloud.md").read_text(), re.S)
ACTIONS, FOR_TARGETS = (json.loads(text)["Statement"][0]["Action"] for text in POLICIES)


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    with closing(Moto(tmp_path_factory.mktemp("moto"))) as moto:
        yield moto


class Pool:
    """An Auto Scaling group in moto, and Nodes for its instances."""

    def __init__(self, moto, lab, name):
        self.name, self.labels = name, {"pool": name}
        self.ec2, self.scaling = moto.client("ec2"), moto.client("autoscaling")
        self.joined = set()
        self._lab = lab
        data = {"ImageId": "ami-12c6146b", "InstanceType": "t3.small"}
        self.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
        self.scaling.create_auto_scaling_group(
            AutoScalingGroupName=name,
            LaunchTemplate={"LaunchTemplateName": name, "Version": "$Latest"},
            MinSize=0,
            DesiredCapacity=2,
            MaxSize=4,
            AvailabilityZones=[f"{REGION}a"],
        )

    def members(self):
        described = self.scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[self.name])
        return {each["InstanceId"] for each in described["AutoScalingGroups"][0]["Instances"]}

    def states(self, ids):
        found = self.ec2.describe_instances(InstanceIds=list(ids))["Reservations"]
        return {each["State"]["Name"] for some in found for each in some["Instances"]}

    def boot(self):
        for name in self.members() - self.joined:
            self.joined.add(name)
            taint = {"key": "convoy.lab/cloud", "effect": "NoSchedule"}
            spec = {"providerID": f"aws:///{REGION}a/{name}", "taints": [taint]}
            self._lab.kubelets.join(name, nodes.Traits(self.labels, spec))

    def close(self):
        for name in self.joined:
            self._lab.kubelets.leave(name)
            nodes.remove(self._lab.api, name)


@pytest.fixture
def pool(moto, lab, observer, namespace):
    with closing(Pool(moto, lab, namespace)) as pool:
        pool.boot()
        observer.declare("web", pool.labels, nodeGroupName=pool.name)
        observer.use_aws(moto.environment(*moto.add_user(namespace, ACTIONS)))
        yield pool


def test_signatures_and_policies_hold(moto, pool, observer, convoy):
    assert len(ACTIONS) == 6
    assert observer.stale("web") == set()
    pool.ec2.create_launch_template_version(
        LaunchTemplateName=pool.name, SourceVersion="1", LaunchTemplateData={"ImageId": "ami-2"}
    )
    assert observer.stale("web") == pool.members()

    observer.env["AWS_SECRET_ACCESS_KEY"] += "x"
    assert "SignatureDoesNotMatch" in observer.status(code=1).stderr
    observer.use_aws(moto.environment(*moto.add_user("guest", ["sts:AssumeRole"])))
    assert "AccessDenied" in observer.status(code=1).stderr

    # A role's session has a token, which must be signed too.
    iam = moto.client("iam")
    guest = iam.get_user(UserName="guest")["User"]["Arn"]
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": guest}}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    role = iam.create_role(RoleName="ops", AssumeRolePolicyDocument=document)["Role"]["Arn"]
    iam.put_role_policy(RoleName="ops", PolicyName="ops", PolicyDocument=policy(ACTIONS))
    profiles = convoy.folder / "profiles"
    profiles.write_text(
        f"[default]\nrole_arn={role}\nsource_profile=guest\n"
        f"[guest]\naws_access_key_id={observer.env.pop('AWS_ACCESS_KEY_ID')}\n"
        f"aws_secret_access_key={observer.env.pop('AWS_SECRET_ACCESS_KEY')}\n"
    )
    observer.env["AWS_SHARED_CREDENTIALS_FILE"] = str(profiles)
    assert observer.stale("web") == pool.members()


@pytest.mark.long
def test_a_cycle_is_undone_and_then_done(pool, observer, cycling, convoy, kube):
    old = pool.members()
    cycling.start(env=observer.env, aws=True)
    convoy.run("nodes", "cycle", "web", "--name=undone", "--concurrency=1", "-n", kube.namespace)
    wait_for(lambda: old - pool.members())
    kube.delete("cnr", "undone-web")
    kube.wait_gone("cnr", "undone-web")
    assert old <= pool.members()

    pool.boot()
    old = pool.members()
    convoy.run("nodes", "cycle", "web", "--name=done", "-n", kube.namespace)

    def successful():
        pool.boot()
        assert kube.get("cnr", "done-web")["status"]["phase"] == "Successful"
        return True

    wait_for(successful, timeout=90)
    assert pool.states(old) == {"terminated"}
    assert set(kube.names("nodes", f"pool={pool.name}")) == pool.members() != set()


@pytest.mark.long
def test_a_target_needs_its_own_policy(moto, pool, observer, cycling, kube):
    image = pool.ec2.describe_images(Owners=["amazon"])["Images"][-1]["ImageId"]
    kube.patch("nodegroups", "web", {"spec": {"target": {"image": image}}})

    def says(reason, words=""):
        pool.boot()
        ready = kube.get("nodegroups", "web")["status"]["conditions"][0]
        assert ready["reason"] == reason and words in ready["message"], ready
        return True

    cycling.start(env=observer.env, aws=True)
    wait_for(lambda: says("Invalid", "DescribeImages"))
    cycling.stop()
    old = pool.members()
    cycling.start(env=moto.environment(*moto.add_user("aims", ACTIONS + FOR_TARGETS)), aws=True)
    wait_for(lambda: says("TargetReached"), timeout=90)
    assert pool.states(old) == {"terminated"}
    found = pool.ec2.describe_instances(InstanceIds=list(pool.members()))["Reservations"]
    assert [each["ImageId"] for some in found for each in some["Instances"]] == [image] * 2
