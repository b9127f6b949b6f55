"""Writes packaging/static/order.ld from a profile of an idle agent. Run it with ./dev link-order."""
import bisect
import itertools
import re
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "e2e"))

from footprint import host, wait_for_start_up  # noqa: E402
from harness.tools import BINARY, REPOSITORY  # noqa: E402

SCRIPT = """\
/* Made by ./dev link-order. It puts the code of a poll together, and then that of start-up and a notice,
   so that the agent touches fewer pages. A name that is missing or out of date costs only memory and CPU. */
SECTIONS {{
  .text.polling : {{
{polling}
  }}
  .text.common : {{
{common}
  }}
}} INSERT BEFORE .text;
"""
LONGEST_PREFIX = 90
# glibc and assembly code have one section for a whole file, which goes by the file's name.
WHOLE_FILE = re.compile(r"\.text(\.(unlikely|startup|(avx|sse|evex)\S*))?")


@dataclass
class Section:
    name: str
    address: int
    size: int
    file: str


def executed(profile):
    """The addresses of the instructions in a callgrind profile, sorted."""
    return sorted({int(address, 16) for address in re.findall(r"^0x(\w+) ", profile.read_text(), re.M)})


def profile_agent():
    """Returns what the agent executes as it starts, at rest, and on a Spot notice."""
    with host(tls=True) as (cloud, agent):
        profile = agent.root / "profile"
        agent.launcher = ["valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--compress-pos=no",
                          f"--callgrind-out-file={profile}"]
        agent.hook("notice")

        def dump_after(seconds, number):
            time.sleep(seconds)
            subprocess.run(["callgrind_control", "--dump", str(agent.process.pid)], env=agent.env, check=True,
                           capture_output=True)
            return executed(profile.with_suffix(f".{number}"))

        wait_for_start_up(cloud, agent.start())
        start_up, polling = dump_after(16, 1), dump_after(4, 2)
        cloud.imds.spot()
        return start_up, polling, dump_after(4, 3)


def code_sections(link_map):
    placed = link_map.read_text().partition("Linker script and memory map")[2]
    rows = re.findall(r"^ (\.text\S*)\s+0x(\w+)\s+0x(\w+) (\S+)", placed, re.M)
    return [Section(name, int(address, 16), int(size, 16), file) for name, address, size, file in rows]


def prefixes(functions, used, share, length):
    """The shortest prefixes of the used functions' names under which `share` of the code is used."""
    for prefix, group in itertools.groupby(functions, lambda each: each.name[:length]):
        group = list(group)
        used_size = sum(each.size for each in group if used(each))
        if not used_size:
            continue
        if used_size >= share * sum(each.size for each in group) or length >= LONGEST_PREFIX:
            yield prefix + "*"
        elif len(prefix) < length:
            yield prefix
        else:
            yield from prefixes(group, used, share, length + 1)


def patterns(sections, addresses, share):
    def used(section):
        return bisect.bisect_left(addresses, section.address) < bisect.bisect_left(
            addresses, section.address + section.size)

    members = {re.sub(r".*/(.*)\((.*)\)", r"*/\1:\2(.text*)", each.file) for each in sections
               if WHOLE_FILE.fullmatch(each.name) and used(each) and each.file.endswith(")")}
    functions = sorted((each for each in sections if not WHOLE_FILE.fullmatch(each.name)),
                       key=lambda each: each.name)
    names = " ".join(prefixes(functions, used, share, len(".text.") + 3))
    return textwrap.fill(" ".join([f"*({names})", *sorted(members)]), 120, initial_indent="    ",
                         subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)


def main():
    start_up, polling, notice = profile_agent()
    sections = code_sections(BINARY.parents[1] / "link.map")
    (REPOSITORY / "packaging/static/order.ld").write_text(SCRIPT.format(
        polling=patterns(sections, polling, 0.7), common=patterns(sections, sorted(start_up + notice), 0.5)))


if __name__ == "__main__":
    main()
