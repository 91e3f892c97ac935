//! A job in each scheduler's own language. Each runs at noon, or as soon after as the machine is awake.

use itertools::Itertools;

use super::Job;

pub const TIMER: &str = "\
[Unit]
Description=Run pawtrail's watchdog daily

[Timer]
OnCalendar=*-*-* 12:00:00
Persistent=true

[Install]
WantedBy=timers.target
";

pub fn service(job: &Job) -> String {
    let quoted = |word: &str| {
        format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('%', "%%"))
    };
    // systemd expands variables in arguments, but not in the program's path.
    let arguments = job.arguments.iter().map(|word| quoted(word).replace('$', "$$")).join(" ");
    let program = quoted(&job.program);
    let variables =
        job.variables.iter().map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))));
    let variables: String = variables.collect();
    format!(
        "\
[Unit]
Description=pawtrail's watchdog

[Service]
Type=oneshot
{variables}ExecStart={program} {arguments}
# A new finding is no failure.
SuccessExitStatus=3
"
    )
}

pub fn launch_agent(job: &Job, label: &str) -> String {
    let words = std::iter::once(&job.program).chain(&job.arguments);
    let words: String = words.map(|word| format!("    <string>{}</string>\n", xml(word))).collect();
    let pair =
        |(name, value): &(String, String)| format!("    <key>{}</key><string>{}</string>\n", xml(name), xml(value));
    let variables: String = job.variables.iter().map(pair).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key>
  <array>
{words}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>StartCalendarInterval</key>
  <dict><key>Hour</key><integer>12</integer><key>Minute</key><integer>0</integer></dict>
</dict>
</plist>
"#
    )
}

/// In UTF-16, as `schtasks` wants it.
pub fn task(job: &Job) -> Vec<u8> {
    let (program, arguments) = (xml(&job.program), xml(&job.arguments.iter().map(|word| for_windows(word)).join(" ")));
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>2026-01-01T12:00:00</StartBoundary>
      <ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>
    </CalendarTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec><Command>"{program}"</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"#
    );
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Backslashes are doubled only before a quote.
fn for_windows(word: &str) -> String {
    let piece = |piece: &str| format!("{piece}{}", &piece[piece.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(piece).join("\\\""))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_windows_argument_keeps_its_backslashes_and_quotes() {
        assert_eq!(super::for_windows(r"C:\My data\"), r#""C:\My data\\""#);
        assert_eq!(super::for_windows(r#"a\"b"#), r#""a\\\"b""#);
    }
}
