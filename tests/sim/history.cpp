#include "history.hpp"

#include <fmt/format.h>

#include "promises.hpp"

namespace lastcall::sim {
namespace {

/// Minutes here stand for the hours of the defaults, which keeps a history to a few hundred steps.
class History {
 public:
  History(std::uint32_t seed, bool told) : random_(seed), world_(clock_, seed) {
    world_.keep_log = told;
    world_.observer = [this](const Event& event, const Decision& decision) { promises_.after_step(event, decision); };
  }

  void play() {
    set_up();
    for (int left = pick(1, 10); left > 0; --left) {
      pass(span(0s, chance(70) ? 20s : 150s));
      promises_.disturb();
      happen();
    }
    calm_down();
    promises_.in_the_end();
  }

  [[nodiscard]] const std::vector<std::string>& log() const { return world_.log; }

 private:
  int pick(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }
  bool chance(int percent) { return pick(1, 100) <= percent; }
  Duration span(Duration least, Duration most) {
    return Duration{pick(static_cast<int>(least.count()), static_cast<int>(most.count()))};
  }
  template <class E>
  E any() {
    return static_cast<E>(pick(0, static_cast<int>(names_of(E{}).size()) - 1));
  }

  void say(std::string_view what) {
    if (world_.keep_log) world_.log.push_back(fmt::format("{:>9} >> {}", to_text(clock_.now()), what));
  }

  /// Polls come often enough to see each change, and far less often than real ones.
  void pass(Duration length) {
    for (; length > Duration{}; length -= 1min) {
      clock_.run_for(std::min<Duration>(length, 1min));
      world_.poll();
    }
  }

  Thing thing(Role role) {
    Thing made = pod(std::to_string(++things_), std::chrono::seconds{pick(0, 150)}, chance(15));
    made.stops_in = span(0s, 40s);
    if (role == Role::traffic) {
      made.item = {.id = made.item.id, .name = "target", .harmless = true, .timeout = 2min};
    } else if (role == Role::local) {
      made.item.forceable = made.blocked = false;
    } else {
      made.item.wave = pick(0, 2);
      made.item.askable = chance(80);
      if (made.item.askable && chance(10)) made.item.let_finish_until = WallTime::max();
    }
    return made;
  }

  void set_up() {
    world_.settings = {.reserve = span(0s, 20s),
                       .hook_timeout = 2min,
                       .scale_in_timeout = span(1min, 4min),
                       .on_failure = any<Verdict>(),
                       .launch_timeout = 1min,
                       .on_launch_timeout = any<Verdict>(),
                       .rebalance_action = any<Reach>(),
                       .rebalance_min_age = span(0s, 1min),
                       .rebalance_expire = 2min,
                       .maintenance_lead = 1min,
                       .shutdown_action = any<ShutdownAction>(),
                       .webhooks = chance(40) ? 1U : 0U,
                       .cautious = chance(10)};
    for (const Role role : {Role::traffic, Role::scheduler, Role::local}) {
      if (chance(30)) continue;
      Work& work = world_.works.emplace_back(Work{{fmt::format("work {}", static_cast<int>(role)), role}});
      if (role == Role::scheduler)
        work.traits = {work.traits.name, role, chance(20) ? span(0s, 1min) : 0s, chance(50), 1min};
      for (int left = pick(0, 3); left > 0; --left) work.things.push_back(thing(role));
    }
    for (const Stage stage : all_of<Stage>()) {
      for (int left = pick(-1, 2); left > 0; --left) {
        world_.hooks[stage].push_back(
            {std::to_string(left), chance(15) ? never : span(0s, 10s), chance(15), chance(30)});
      }
    }
    world_.pending_time = World::epoch - span(0s, 2min);
    if (chance(15)) {
      world_.lifecycle_state.reset();
      world_.target.reset();
    } else {
      if (chance(80)) world_.add_hook("lastcall-terminate", Transition::terminating, span(30s, 90s));
      if (chance(30)) world_.add_hook("theirs", Transition::terminating, 1min);
      if (chance(40)) world_.add_hook("lastcall-launch", Transition::launching, 30s);
      if (chance(25)) world_.launch();
    }
    world_.start();
  }

  [[nodiscard]] bool in_service() const { return world_.lifecycle_state == "InService"; }

  void go_down(Duration length, bool reboot) {
    promises_.trouble();
    reboot ? world_.power_off() : world_.kill();
    clock_.run_for(length);
    promises_.trouble();
    promises_.disturb();
  }

  void happen() {
    static constexpr std::array happenings{
        &History::interrupt, &History::interrupt,  &History::scale_in,  &History::scale_in, &History::recommend,
        &History::schedule,  &History::by_hand,    &History::shut_down, &History::fault,    &History::fault,
        &History::restart,   &History::jump_clock, &History::land,      &History::come_back};
    (this->*happenings.at(static_cast<std::size_t>(pick(0, happenings.size() - 1))))();
  }

  void interrupt() {
    if (world_.spot) return;
    say("Spot notice");
    world_.interrupt(chance(80) ? span(100s, 120s) : span(0s, 1min), chance(70)   ? "terminate"
                                                                     : chance(50) ? "stop"
                                                                                  : "hibernate");
  }

  void scale_in() {
    if (!in_service()) return;
    say("scale-in");
    world_.scale_in(chance(70) ? "Terminated" : "Warmed:Stopped", chance(50) ? 0s : span(0s, 1min));
  }

  void recommend() {
    say("rebalance recommendation");
    world_.rebalance = std::chrono::floor<std::chrono::seconds>(world_.true_time());
    world_.poll();
  }

  void schedule() {
    static constexpr std::array codes{"system-reboot", "instance-stop", "system-maintenance"};
    say("maintenance is scheduled, moved or cancelled");
    const WallTime at = std::chrono::floor<std::chrono::seconds>(world_.true_time() + span(0s, 3min));
    world_.maintenance.clear();
    if (chance(80))
      world_.maintenance.push_back({"event", codes.at(static_cast<std::size_t>(pick(0, 2))), at, at + 2min});
    world_.poll();
  }

  void by_hand() {
    const bool drain = chance(60);
    say(drain ? "lastcall drain" : "lastcall resume");
    if (!drain) return world_.feed(event::ResumeRequested{});
    world_.feed(event::DrainRequested{chance(50) ? std::optional{span(1s, 3min)} : std::nullopt});
  }

  void shut_down() {
    say("shutdown");
    const Duration delay = span(5s, 2min);
    world_.feed(event::ShutdownBegan{chance(50) ? "poweroff" : "reboot", delay});
    pass(span(0s, delay));
    say("reboot");
    go_down(span(5s, 1min), true);
    world_.start();
  }

  void fault() {
    const auto health = static_cast<Health>(pick(0, 4));
    const int where = pick(-2, static_cast<int>(world_.works.size()) - 1);
    say(fmt::format("health of {} becomes {}",
                    where == -2   ? "the webhook"
                    : where == -1 ? "the API"
                                  : fmt::format("workload {}", where),
                    static_cast<int>(health)));
    if (where == -2) {
      world_.webhook = health;
    } else if (where == -1) {
      promises_.trouble();
      world_.api = health;
    } else {
      Work& work = world_.works.at(static_cast<std::size_t>(where));
      if (work.health != Health::ok) promises_.trouble();  // what has been failing is retried at leisure
      work.health = health;
      work.ready = health == Health::ok;
    }
  }

  void restart() {
    const bool reboot = chance(30);
    say(reboot ? "crash of the host" : "kill -9");
    go_down(span(0s, reboot ? 1min : 5s), reboot);
    world_.start();
  }

  void jump_clock() {
    world_.clock_error = chance(50) ? span(-4s, 4s) : span(-2h, 2h);
    say(fmt::format("the host's clock is off by {} ms", world_.clock_error.count()));
    world_.poll();
  }

  void land() {
    for (std::size_t index = 0; index < world_.works.size(); ++index) {
      if (world_.works[index].traits.role != Role::scheduler) continue;
      say("a pod lands");
      world_.land(static_cast<WorkloadId>(index), thing(Role::scheduler));
    }
  }

  /// From a Spot stop, a hibernation or the warm pool.
  void come_back() {
    const bool stopped = world_.spot && world_.spot->action != "terminate";
    if (!stopped && world_.lifecycle_state != "Warmed:Stopped") return;
    if (stopped) pass(world_.spot->time - world_.true_time());
    say("the instance stops, and comes back");
    const bool hibernated = stopped && world_.spot->action == "hibernate";
    if (!hibernated) go_down(span(20s, 3min), true);
    if (stopped) world_.spot.reset();
    if (world_.lifecycle_state == "Warmed:Stopped") world_.launch();
    promises_.disturb();
    hibernated ? world_.feed(event::Woke{}) : world_.start();
  }

  void calm_down() {
    say("all is mended");
    promises_.disturb();
    const GroupState& group = world_.state().group;
    const bool was_denied = world_.api == Health::denied || group.instance.attempt.is(Status::failed) ||
                            group.hook_list.attempt.is(Status::failed);
    world_.api = world_.webhook = Health::ok;
    for (Work& work : world_.works) {
      if (std::exchange(work.health, Health::ok) != Health::ok) promises_.trouble();
      work.ready = true;
      for (std::size_t index = 0; index < work.things.size(); ++index) world_.leave(work, index, span(0s, 30s));
    }
    if (was_denied) world_.restart();  // a denied look-up is not retried for ever
    pass(13min);
    promises_.disturb();
    world_.feed(event::ResumeRequested{});
    pass(8min);
  }

  std::mt19937 random_;
  Clock clock_;
  World world_;
  Promises promises_{world_};
  int things_ = 0;
};

}  // namespace

std::optional<std::string> play_history(std::uint32_t seed, bool told) {
  History history{seed, told};
  try {
    history.play();
    return std::nullopt;
  } catch (const std::logic_error& broken) {
    return fmt::format("{}{}{}", fmt::join(history.log(), "\n"), told ? "\n" : "", broken.what());
  }
}

}  // namespace lastcall::sim
