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
  clock.after(in, [this, &work, index] {
    if (!std::exchange(work.things[index].gone, true) && work.listed_at)
      feed(event::ItemGone{id_of(work), work.things[index].item.id});
  });
}

void World::perform(const action::CheckReadiness& check) {
  event::ReadinessChecked checked;
  for (const Work& each : works) {
    if (!each.ready && !check.warm) checked.awaited.push_back({each.traits.name, "not ready"});
    checked.has_work |= check.look_for_work && each.traits.role == Role::scheduler && !each.things.empty();
  }
  later(latency, [this, checked] { feed(checked); });
}

void World::perform(const action::Prepare& prepare) {
  Work& target_work = work(prepare.workload);
  later({}, [this, id = prepare.workload] { feed(event::Remembered{id, "marked"}); });
  const auto serve = [&] {
    if (!std::exchange(target_work.marked, true)) target_work.marked_at = clock.now();
    for (std::size_t index = 0; prepare.brief.reach == Reach::drain && index < target_work.things.size(); ++index) {
      const Thing& thing = target_work.things[index];
      if (!thing.item.askable && !thing.item.leaving && !thing.blocked) leave(target_work, index, thing.stops_in);
    }
    return Result<>{};
  };
  // Like the real ones, it does not set again what it has set.
  const auto counted = target_work.marked && quota ? std::nullopt : std::optional{Api::scheduler};
  call(target_work.health, counted, serve,
       [this, id = prepare.workload](Result<> result) { feed(event::Prepared{id, std::move(result)}); });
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
        feed(event::ItemsListed{id_of(watched), std::move(items)});
      });
}

void World::perform(const action::Remove& remove) {
  Work& owner = work(remove.workload);
  const auto thing = std::ranges::find(owner.things, remove.id, [](const Thing& each) { return each.item.id; });
  auto& when = remove.manner == Manner::ask ? thing->asked_at : thing->forced_at;
  if (!when) when = clock.now();
  const auto serve = [&]() -> Result<> {
    if (thing->gone) return Failure{Cause::absent, "gone"};
    if (thing->blocked && remove.manner == Manner::ask)
      return Failure{Cause::blocked, "its budget allows no disruption"};
    if (thing->item.leaving) return success;  // the first grace is final
    thing->grace_given = remove.grace;
    leave(owner, static_cast<std::size_t>(thing - owner.things.begin()), std::min(thing->stops_in, remove.grace));
    return success;
  };
  call(owner.health, Api::scheduler, serve, [this, &owner, turn = owner.watch, remove](Result<> result) {
    if (owner.watch == turn) feed(event::ItemAnswered{remove.workload, remove.id, remove.manner, std::move(result)});
  });
}

void World::perform(const action::Dismiss& dismiss) {
  ++work(dismiss.workload).watch;
  work(dismiss.workload).listed_at.reset();
}

void World::perform(const action::Undo& undo) {
  Work& undone = work(undo.workload);
  const auto serve = [&] { return undone.marked = false, Result<>{}; };
  call(undone.health, Api::scheduler, serve,
       [this, id = undo.workload](Result<> result) { feed(event::Undone{id, std::move(result)}); });
}

}  // namespace lastcall::sim
