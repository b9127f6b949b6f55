#include "world.hpp"

// The made-up workloads.
namespace lastcall::sim {

WorkloadId World::id_of(const Work& work) const { return static_cast<WorkloadId>(&work - works.data()); }

void World::land(WorkloadId on, Thing thing) {
  Work& there = work(on);
  there.things.push_back(std::move(thing));
  if (there.listed_at) feed(event::ItemChanged{on, there.things.back().item});
}

void World::leave(Work& work, std::size_t index, Duration in) {
  work.things[index].item.leaving = true;
  clock.after({}, [this, &work, index] {
    if (!work.things[index].gone && work.listed_at) feed(event::ItemChanged{id_of(work), work.things[index].item});
  });
  clock.after(in, [this, &work, index] {
    if (!std::exchange(work.things[index].gone, true) && work.listed_at)
      feed(event::ItemGone{id_of(work), work.things[index].item.id});
  });
}

void World::perform(const action::CheckReadiness& check) {
  event::ReadinessChecked checked;
  for (const Work& each : works) {
    const bool scheduler = each.traits.role == Role::scheduler;
    Readiness& readiness =
        checked.workloads.emplace_back(Readiness{.registered = scheduler && each.health == Health::ok});
    if (!each.ready) readiness.awaited = {each.traits.name, "not ready"};
    if (check.look_for_work && scheduler)
      readiness.has_work = each.health != Health::ok ? YesNo::unknown : each.things.empty() ? YesNo::no : YesNo::yes;
  }
  later(latency, [this, checked] { feed(checked); });
}

void World::perform(const action::Prepare& prepare) {
  Work& target_work = work(prepare.workload);
  later({}, [this, id = prepare.workload] { feed(event::Remembered{id, "marked"}); });
  const auto serve = [&] {
    if (!std::exchange(target_work.marked, true)) target_work.marked_at = clock.now();
    for (std::size_t index = 0; prepare.request.reach == Reach::drain && index < target_work.things.size(); ++index) {
      const Thing& thing = target_work.things[index];
      if (!thing.item.askable && !thing.item.leaving && !thing.blocked) leave(target_work, index, thing.stops_in);
    }
    return Result<>{};
  };
  // Like the real ones, it does not set again what it has set.
  const auto counted = target_work.marked && quota ? std::nullopt : std::optional{Api::scheduler};
  call(
      target_work.health, counted, serve,
      [this, id = prepare.workload](const Result<>& result) { feed(event::Prepared{id, result}); },
      target_work.latency);
}

void World::perform(const action::Watch& watch) {
  Work& watched = work(watch.workload);
  call(
      watched.health, std::nullopt, [] { return Result<>{}; },
      [this, &watched, turn = watched.watch](const Result<>& result) {
        if (watched.watch != turn) return;
        if (!result) return feed(event::WatchEnded{id_of(watched), result});
        std::vector<Item> items;
        for (const Thing& thing : watched.things) {
          if (!thing.gone) items.push_back(thing.item);
        }
        watched.listed_at = clock.now();
        ++watched.lists;
        feed(event::ItemsListed{id_of(watched), std::move(items)});
        if (!watched.watch_fails) return;
        watched.listed_at.reset();
        feed(event::WatchEnded{id_of(watched), Answer::failed("the watch is forbidden")});
      },
      watched.latency);
}

void World::perform(const action::Remove& remove) {
  Work& owner = work(remove.workload);
  const RemoveRequest& request = remove.request;
  const bool asks = request.mode == RemovalMode::ask;
  const auto thing = std::ranges::find(owner.things, request.id, [](const Thing& each) { return each.item.id; });
  auto& when = asks ? thing->asked_at : thing->forced_at;
  if (!when) when = clock.now();
  thing->asks += asks ? 1 : 0;
  const auto serve = [&]() -> Result<> {
    if (thing->gone) return Failure{Cause::absent, "gone"};
    if (thing->blocked && asks) return Failure{Cause::blocked, "its budget allows no disruption"};
    if (thing->item.leaving || (thing->deaf && asks)) return success;  // the first grace is final
    thing->grace_given = request.grace_at(host_time().mono);
    leave(owner, static_cast<std::size_t>(thing - owner.things.begin()), std::min(thing->stops_in, thing->grace_given));
    return success;
  };
  const auto answer = [this, &owner, turn = owner.watch, remove](const Result<>& result) {
    if (owner.watch != turn) return;
    feed(event::ItemAnswered{remove.workload, remove.request.id, remove.request.mode,
                             failed_as(result, Cause::absent) ? Answer::nothing_to_do("gone") : Answer{result}});
  };
  call(owner.health, Api::scheduler, serve, answer, owner.latency);
}

void World::perform(const action::Dismiss& dismiss) {
  ++work(dismiss.workload).watch;
  work(dismiss.workload).listed_at.reset();
}

void World::perform(const action::Undo& undo) {
  Work& undone = work(undo.workload);
  const auto serve = [&] { return undone.marked = false, Result<>{}; };
  call(undone.health, Api::scheduler, serve,
       [this, id = undo.workload](const Result<>& result) { feed(event::Undone{id, result}); });
}

}  // namespace lastcall::sim
