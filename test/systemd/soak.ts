// Usage: npm run soak [-- minutes seed]. Seeded chaos on real processes, under the installed units with default settings.
// No new round begins after that many minutes, and the last can take ten more.
import { Box } from './box.ts';
import { prepareShare } from './share.ts';
import { runChaos } from './soak-chaos.ts';
import { auditSessions, SETUPS, startAsOwner } from './soak-owners.ts';

const [minutes = 30, seed = 2027] = process.argv.slice(2).map(Number);
if (!(minutes > 0 && seed > 0)) throw new Error('Usage: npm run soak [-- minutes seed], both positive numbers');
const NAMES = Array.from({ length: 16 }, (_, at) => `s${at}`);

function judge({ faults, notices, launches, killedTicks }, changes) {
  const during = ({ name, from, to }, events) =>
    events.filter((each) => each.name === name && each.at >= from && each.at <= to);
  // A recovery names the fault itself when the send of its alert got no answer.
  const namingPart = ({ text }) =>
    /^🟠.*\n.*|^(🔴|🟡|⏹).*|^.*was over before.*|In that time it had .*/u.exec(text)?.[0];
  const alerts = notices.filter(namingPart);
  const namings = (fault) => during(fault, alerts).filter((alert) => namingPart(alert).includes(fault.expected));
  const afterKill = ({ at }) => killedTicks.some((killedAt) => Math.abs(at - killedAt) < 2000);
  const isExplained = (event, among) => among.some((fault) => during(fault, [event]).length > 0);
  const curable = faults.filter(({ isCurable }) => isCurable);
  const quits = faults.filter(({ isStartedByOwner }) => isStartedByOwner);
  const stories = NAMES.map((name) => notices.filter((each) => each.name === name));
  const problems = {
    untold: faults.filter((fault) => !fault.mendsItself && namings(fault).length === 0),
    'told twice': faults.filter((fault) => namings(fault).filter((alert) => !afterKill(alert)).length > 1),
    'false alarms': alerts.filter((alert) => !faults.some((fault) => namings(fault).includes(alert))),
    'recoveries without an alert': stories.flatMap((story) =>
      story.filter(({ text }, at) => {
        const before = story[at - 1] ?? {};
        const isRepeat = before.text === text && afterKill(before);
        const wasTold = /^(🔴|🟠|⚠)/u.test(before.text) || namingPart({ text });
        return text.includes('MCP recovered') && !wasTold && !isRepeat;
      }),
    ),
    unrepaired: curable.filter(({ wasRepaired }) => !wasRepaired),
    'repairs in a pause': faults.filter(({ wasTouchedInPause }) => wasTouchedInPause),
    'useless restarts': launches.filter((launch) => !isExplained(launch, [...curable, ...quits])),
    'starts after a deliberate quit': quits.filter(({ wasStartedUnasked }) => wasStartedUnasked),
    'sessions not as their owner made them': changes,
  };
  const count = (condition) => faults.filter(condition).length;
  console.log(`faults injected: ${faults.length}, told: ${count((fault) => namings(fault).length > 0)}`);
  console.log(`exits under a supervisor: ${count(({ mendsItself }) => mendsItself)}, quits with none: ${quits.length}`);
  console.log(`curable: ${curable.length}, repaired: ${curable.length - problems.unrepaired.length}`);
  for (const [what, cases] of Object.entries(problems)) console.log(`${what}: ${cases.length}`, ...cases);
  return Object.values(problems).every((cases) => cases.length === 0);
}

const share = await prepareShare();
const box = new Box({ share: share.dir });
try {
  await box.boot();
  for (const [at, name] of NAMES.entries()) await box.inside(startAsOwner, name, SETUPS[at % SETUPS.length]);
  await box.install('--action heal');
  const audit = box.inside(auditSessions);
  const story = await box.inside(runChaos, minutes, seed);
  await box.inside((scene) => void Object.assign(scene, { isChaosOver: true }));
  console.log(`${minutes} minutes, ${NAMES.length} sessions, seed ${seed}; also`, story.others);
  if (!judge(story, await audit)) {
    console.log(await box.journal('-t mcp-watchdog -o short-unix'));
    process.exitCode = 1;
  }
} finally {
  await box.shutDown();
  share.remove();
}
