//! The manual's rules, followed word for word and with no thought for speed.

use nodgate_policy::Verdict::{self, Allow, Deny};
use nodgate_policy::{Ask, Class, Kind, Level, Start};

use crate::world::{Call, Entry, File, Rule, World};

pub(crate) fn verdict(world: &World, call: Call) -> Verdict {
    let working = || [&world.user].into_iter().chain(world.projects.iter().map(|project| &project.working));
    let Some(inferred) = call.inferred.filter(|_| working().filter(|file| file.has_command).count() < 2) else {
        return Deny;
    };
    let owner = owner(world, call);
    let is_defined = world.user.has_command || owner.is_some_and(|at| world.projects[at].working.has_command);
    if call.start == Start::Running && !is_defined || !call.has_credential {
        return Deny;
    }
    let mut files = vec![(&world.user, owner.is_none())];
    for (at, project) in world.projects.iter().enumerate() {
        files.extend([&project.accepted, &project.working].map(|file| (file, owner == Some(at))));
    }
    let owners = files.iter().filter(|(_, is_owner)| *is_owner);
    let classes: Vec<Class> = owners.map(|(file, _)| file.class.unwrap_or(inferred)).collect();
    let each =
        files.iter().map(|(file, is_owner)| allowlist(file, call).max(settings(file, *is_owner, &classes, call)));
    each.max().unwrap()
}

/// The project that owns the server, unless the user does.
fn owner(world: &World, call: Call) -> Option<usize> {
    let projects = world.projects.iter().enumerate();
    let candidates: Vec<_> = projects.filter(|(_, it)| it.is_trusted && it.accepted.has_command).collect();
    let chosen = candidates.iter().find(|(_, project)| project.working.has_command).or(candidates.first());
    chosen.map(|(at, _)| *at).filter(|_| call.start != Start::Given && !world.user.has_command)
}

fn allowlist(file: &File, call: Call) -> Verdict {
    let has_allowlist = file.section.is_some()
        || !file.entries.is_empty()
        || file.packages.iter().any(|package| package.is_broken || !package.entries.is_empty());
    if !has_allowlist || file.section.is_some_and(|section| section.observes || !section.governs) {
        return Allow;
    }
    let own = |tool| file.entries.iter().filter(|entry| entry.tool == tool).collect::<Vec<_>>();
    let readable = file.packages.iter().filter(|package| !package.is_broken);
    let defaults = readable.flat_map(|package| &package.entries).filter(|entry| entry.tool != "other").collect();
    let is_inside = |entry: &&Entry| entry.to.is_none_or(|to| to == call.to);
    match [own("send"), own("*"), defaults].into_iter().find(|entries| !entries.is_empty()) {
        Some(entries) if entries.iter().all(|entry| entry.approved) && entries.iter().any(is_inside) => Allow,
        None if file.packages.iter().any(|package| package.is_broken) => {
            file.section.map_or(Verdict::Ask, |section| section.on_failure)
        }
        _ => Deny,
    }
}

fn settings(file: &File, is_owner: bool, classes: &[Class], call: Call) -> Verdict {
    let class = *classes.iter().max().unwrap();
    let is_above = |level| match level {
        Some(Level::ReadOnly) => class != Class::Read,
        Some(Level::ReadWrite) => class == Class::Delete,
        _ => false,
    };
    if is_above(file.level.or(is_owner.then_some(Level::ReadWrite)))
        || is_above(Some(call.ceiling))
        || file.is_off
        || file.is_disabled
    {
        return Deny;
    }
    let mut verdicts = vec![Allow];
    let mut is_waived = false;
    for rule in file.rules.iter().chain(file.packages.iter().flat_map(|package| &package.rules)) {
        match rule.effect {
            Allow => is_waived |= is_owner && classes.iter().all(|class| holds(rule, *class, call) == Some(true)),
            effect => {
                verdicts.extend(classes.iter().filter(|it| holds(rule, **it, call) != Some(false)).map(|_| effect))
            }
        }
    }
    if let Some((_, denies)) = file.limit.filter(|(calls, _)| call.used >= *calls) {
        verdicts.push(if denies { Deny } else { Verdict::Ask });
    }
    let asks = match file.ask.or(is_owner.then_some(Ask::Remember)) {
        None | Some(Ask::Never) => false,
        _ if call.kind == Kind::Sampling => true,
        _ if class == Class::Read || is_waived => false,
        Some(ask) => ask == Ask::EveryTime || !call.granted,
    };
    verdicts.extend((asks || call.uncertain && class != Class::Read).then_some(Verdict::Ask));
    verdicts.into_iter().max().unwrap()
}

/// `None` where it cannot be evaluated.
fn holds(rule: &Rule, class: Class, call: Call) -> Option<bool> {
    match rule.when {
        _ if rule.tool == "other" => Some(false),
        "args.force" => call.force,
        "class == 'write'" => Some(class == Class::Write),
        _ => Some(true),
    }
}
