#include <gmock/gmock.h>

#include "lastcall/kube/node.hpp"
#include "lastcall/workload/pod_roster.hpp"

namespace lastcall::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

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

TEST(Roster, AReplacementThatNoCordonKeepsOutIsIgnoredAcrossARestart) {
  const config::Kubernetes config{.daemonsets = true};
  const Pod daemon{.uid = "d1", .controller = "ds", .daemon = true};
  const Pod tolerant{.uid = "t1", .controller = "rs", .tolerates_cordon = true};
  workload::PodRoster first{config, ""};
  EXPECT_THAT(first.admit({daemon, tolerant, {.uid = "t2", .controller = "rs", .tolerates_cordon = true}}), SizeIs(3));

  workload::PodRoster second{config, first.record()};
  EXPECT_THAT(second.admit({{.uid = "d2", .controller = "ds", .daemon = true},
                            {.uid = "t3", .controller = "rs", .tolerates_cordon = true}}),
              IsEmpty());
  EXPECT_THAT(second.admit({daemon, {.uid = "late", .controller = "other"}}), SizeIs(2));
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
