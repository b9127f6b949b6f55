#include <gmock/gmock.h>

#include "lastcall/io/text.hpp"
#include "lastcall/kube/node.hpp"
#include "lastcall/kube/service_account.hpp"
#include "lastcall/workload/kubernetes/pod_tracker.hpp"

namespace lastcall::kube {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Result<Kubeconfig> kubeconfig(const std::string& text) {
  return parse_kubeconfig(text, "/etc/k",
                          [](const io::Path& path) { return Result<std::string>{path.native() + " -----END X"}; });
}

constexpr const char* k3s =
    R"(clusters: [{name: a, cluster: {server: "https://a/"}}, {name: b, cluster: {server: "https://b/"}}]
contexts: [{name: one, context: {cluster: a, user: u}}, {name: two, context: {cluster: b, user: u}}]
current-context: two
users: [{name: u, user: {client-certificate: pki/c.crt, client-key: /k.key}}]
)";

TEST(ServiceAccount, OnlyABoundTokenNamesAPod) {
  // These bytes encode to the two characters in which base64url differs.
  std::string claims = io::base64_encode(R"({"aud":"???>>>???>>>","kubernetes.io":{"pod":{"uid":"u-1"}}})");
  ASSERT_THAT(claims, testing::AllOf(HasSubstr("+"), HasSubstr("/")));
  std::ranges::replace(claims, '+', '-');
  std::ranges::replace(claims, '/', '_');
  std::erase(claims, '=');
  EXPECT_EQ(pod_uid_in("header." + claims + ".signature"), "u-1");
  for (const char* other : {"", "static", "..", "a.%%.c", "a.e30.c", "k8s-aws-v1.aHR0cHM"})
    EXPECT_EQ(pod_uid_in(other), "") << other;
}

TEST(Kubeconfig, FollowsTheCurrentContextAndRelativePaths) {
  const auto config = kubeconfig(k3s);
  ASSERT_TRUE(config) << config.error().message;
  EXPECT_EQ(config->server, "https://b");
  EXPECT_THAT(config->tls.certificate, testing::StartsWith("/etc/k/pki/c.crt"));
  EXPECT_THAT(config->tls.key, testing::StartsWith("/k.key"));
}

TEST(Kubeconfig, EveryHalfWrittenOneIsRefused) {
  const std::string whole = k3s;
  for (std::size_t length = 0; length < whole.size() - 1; ++length)
    EXPECT_FALSE(kubeconfig(whole.substr(0, length))) << length;
  EXPECT_THAT(kubeconfig(std::string(100'000, '[')).error().message, HasSubstr("not YAML"));
}

Failure refusal(int status, std::string_view fields) {
  return classify({status, fmt::format(R"({{"kind": "Status", {}}})", fields)});
}

TEST(Evictions, EachRefusalIsClassed) {
  const Failure budget =
      refusal(429, R"("details": {"causes": [{"reason": "DisruptionBudget", "message": "db needs 1"}]})");
  EXPECT_EQ(std::pair(budget.cause, budget.message), std::pair(Cause::blocked, std::string{"db needs 1"}));
  EXPECT_EQ(refusal(429, R"("message": "too many requests")").cause, Cause::throttled);
  EXPECT_EQ(refusal(500, R"("message": "This pod has more than one PodDisruptionBudget")").cause, Cause::blocked);
  EXPECT_EQ(refusal(409, R"("message": "Precondition failed: UID in precondition")").cause, Cause::absent);
  EXPECT_EQ(refusal(409, R"("message": "Operation cannot be fulfilled on poddisruptionbudgets")").cause,
            Cause::transient);
  EXPECT_EQ(classify({404, "a load balancer's page"}).cause, Cause::transient);
}

Node node(std::string_view text) { return Node{*json::parse(text)}; }

TEST(Marks, AnOperatorsCordonAndLabelAreNeitherClaimedNorLifted) {
  const Node theirs = node(R"({"spec": {"unschedulable": true},
      "metadata": {"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": "karpenter"}}})");
  EXPECT_TRUE(theirs.cordon("e", true).body.is_null());
  EXPECT_FALSE(theirs.has_any_mark());
}

TEST(Marks, ACordonThatAnotherSetAgainStays) {
  const Node again = node(R"({"spec": {"unschedulable": true}, "metadata": {"annotations": {"lastcall/cordoned": "e"},
      "managedFields": [{"manager": "kubectl", "fieldsV1": {"f:spec": {"f:unschedulable": {}}}}]}})");
  EXPECT_EQ(json::write(again.uncordon(false).body), R"({"metadata":{"annotations":{"lastcall/cordoned":null}}})");
}

using workload::kubernetes::PodTracker;
using Treatment = PodTracker::Treatment;

Pod replica(const std::string& uid, bool bypasses_cordon) {
  return {.uid = uid, .name = uid, .controller = "rs", .bypasses_cordon = bypasses_cordon};
}

TEST(PodTracking, AReplacementThatNoCordonKeepsOutIsLeftAloneAcrossARestart) {
  const workload::kubernetes::Settings settings{.daemonsets = true};
  const Pod daemon{.uid = "d1", .controller = "ds", .daemon = true};
  PodTracker first{settings, ""};
  EXPECT_THAT(first.list({daemon, replica("t1", true), replica("t2", true)}), Each(Treatment::evict));
  first.remove("d1");
  first.remove("t1");

  PodTracker second{settings, first.record()};
  EXPECT_THAT(
      second.list({{.uid = "d2", .controller = "ds", .daemon = true}, replica("t2", true), replica("t3", true)}),
      ElementsAre(Treatment::skip, Treatment::evict, Treatment::skip_replacement));
  EXPECT_EQ(second.change({.uid = "late", .controller = "other"}), Treatment::evict);
}

TEST(PodTracking, AReplacementIsKnownWhereOnlyListsShowIt) {
  PodTracker tracker{{}, ""};
  tracker.list({replica("a", true)});
  EXPECT_THAT(tracker.list({replica("b", true)}), ElementsAre(Treatment::skip_replacement));
}

TEST(PodTracking, ScheduledPodsThatKeepLandingAreMovedOnlySoOften) {
  PodTracker tracker{{}, ""};
  int moved = 0;
  for (int number = 0; number < 100; ++number) {
    moved += tracker.change(replica(std::to_string(number), false)) == Treatment::evict ? 1 : 0;
    tracker.remove(std::to_string(number));
  }
  EXPECT_EQ(moved, 11);
}

TEST(PodTracking, KarpentersAnnotationIsTrueOrADurationFromTheStart) {
  const WallTime start{1000h};
  const auto until = [&](const char* value) {
    return PodTracker{{}, ""}.item({.do_not_disrupt = value, .started = start}).let_finish_until;
  };
  EXPECT_EQ(until("true"), WallTime::max());
  EXPECT_EQ(until("1h30m"), start + 90min);
  for (const char* none : {"", "false", "0s", "-5m", "soon"}) EXPECT_FALSE(until(none)) << none;
}

TEST(Watches, AnErrorEventEndsOneAfterTheEventsBeforeIt) {
  std::vector<std::string> seen;
  WatchReader reader;
  const auto note = [&](const json::Value& event) { seen.push_back(json::text(event, "/type")); };
  EXPECT_TRUE(reader.feed(R"({"type": "ADD)", note));
  EXPECT_THAT(
      reader.feed("ED\"}\n{\"type\": \"ERROR\", \"object\": {\"message\": \"too old\"}}\n", note).error().message,
      HasSubstr("too old"));
  EXPECT_THAT(seen, ElementsAre("ADDED"));
}

}  // namespace
}  // namespace lastcall::kube
