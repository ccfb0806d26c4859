---
# Written by scripts/reference, from the options' definitions.
# Lists, numbers and flags are `raw`: the role reads them itself, so that `-e` and surveys work.
argument_specs:
  main:
    short_description: Render a saved report again, or merge several, and deliver the result
    description:
      - It looks at no HTCondor host. It also writes and delivers in check mode.
    options:
      condor_report_dir:
        description: The controller's folder for the report and the plan. It is written in check
          mode too.
        type: str
        default: condor-report
      condor_report_host:
        description: The Linux host that has the web, metrics and slices folders. Ansible reaches
          it like any other, also outside C(--limit). By default the controller has them. Missing
          folders are made, and each file is replaced whole.
        type: str
      condor_report_web_dir:
        description: A folder that a web server shows. It gets C(report.html), C(report.md) and
          C(report.json), with mode 0644. A report that had no last one is compared with the one
          that it replaces there.
        type: str
      condor_report_metrics_dir:
        description: The folder of a Prometheus textfile collector. It gets the metrics as C(poolkeeper.prom).
        type: str
      condor_report_slices_dir:
        description: Where the slices of a job meet. With it, C(audit) and C(remediate) leave
          their report there and deliver nothing else, and C(report) merges what it finds there,
          delivers that, and removes the parts. Use one for each workflow.
        type: str
      condor_report_url:
        description: The address of the published page, for the first line of the mail.
        type: str
      condor_report_mail_to:
        description: Addresses to mail the report to.
        type: raw
      condor_report_mail_from:
        description: The sender. By default C(poolkeeper@) and the controller's host name. Set
          it in AWX, where that name is a container's.
        type: str
      condor_report_mail_when:
        description: V(attention) mails only if a leak is left, a person is needed, something
          is unknown or a host was not checked. One of V(always), V(attention).
        type: str
        default: always
      condor_report_mail_server:
        description: The SMTP server, which the controller must reach.
        type: str
        default: localhost
      condor_report_mail_port:
        description: The server's port. By default 465 for V(tls), and else 25.
        type: raw
      condor_report_mail_security:
        description: By default V(none) for a server on the controller itself, and else V(starttls).
          The server's certificate is always verified, and there is no fallback to plain text.
          One of V(starttls), V(tls), V(none).
        type: str
      condor_report_mail_ca_file:
        description: The controller's file of the authorities to trust, in place of the system's.
        type: str
      condor_report_mail_user:
        description: The user to log in as. It needs O(condor_report_mail_password).
        type: raw
      condor_report_mail_password:
        description: The password of O(condor_report_mail_user). It is only sent encrypted. Keep
          it in a vault or an AWX credential.
        type: raw
      condor_report_sources:
        description: 'Saved reports on the controller: files, their folders, or shell patterns.
          By default those in O(condor_report_slices_dir) if it is set, and else the one in O(condor_report_dir).'
        type: raw
      condor_report_keep:
        description: How long dated reports stay in the folder C(history) in O(condor_report_dir),
          and over how long core-hours are added up. A shorter time removes reports from its second
          run on. V(0) adds none, and removes none. It needs a unit, as in V(12h) or V(7d), unless
          it is V(0). Minutes are V(min), not V(m).
        type: str
        default: 30d
      condor_report_previous:
        description: The report to compare with. By default a merged report is compared with the
          C(report.json) that is already in O(condor_report_dir), and a single one keeps the comparison
          that it has.
        type: str
      condor_hosts:
        description: The host pattern that a playbook runs on. A value that is empty or leaves
          no host is refused. When C(report) merges slices, it is the pattern that they ran on,
          and a host of it that no slice reported is listed as failed.
        type: raw
        default: all
  deliver:
    short_description: Deliver the report that a run has just written
    description:
      - The playbooks C(audit) and C(remediate) end with this. It also delivers in check mode.
    options:
      condor_report_dir:
        description: The controller's folder for the report and the plan. It is written in check
          mode too.
        type: str
        default: condor-report
      condor_report_host:
        description: The Linux host that has the web, metrics and slices folders. Ansible reaches
          it like any other, also outside C(--limit). By default the controller has them. Missing
          folders are made, and each file is replaced whole.
        type: str
      condor_report_web_dir:
        description: A folder that a web server shows. It gets C(report.html), C(report.md) and
          C(report.json), with mode 0644. A report that had no last one is compared with the one
          that it replaces there.
        type: str
      condor_report_metrics_dir:
        description: The folder of a Prometheus textfile collector. It gets the metrics as C(poolkeeper.prom).
        type: str
      condor_report_slices_dir:
        description: Where the slices of a job meet. With it, C(audit) and C(remediate) leave
          their report there and deliver nothing else, and C(report) merges what it finds there,
          delivers that, and removes the parts. Use one for each workflow.
        type: str
      condor_report_url:
        description: The address of the published page, for the first line of the mail.
        type: str
      condor_report_mail_to:
        description: Addresses to mail the report to.
        type: raw
      condor_report_mail_from:
        description: The sender. By default C(poolkeeper@) and the controller's host name. Set
          it in AWX, where that name is a container's.
        type: str
      condor_report_mail_when:
        description: V(attention) mails only if a leak is left, a person is needed, something
          is unknown or a host was not checked. One of V(always), V(attention).
        type: str
        default: always
      condor_report_mail_server:
        description: The SMTP server, which the controller must reach.
        type: str
        default: localhost
      condor_report_mail_port:
        description: The server's port. By default 465 for V(tls), and else 25.
        type: raw
      condor_report_mail_security:
        description: By default V(none) for a server on the controller itself, and else V(starttls).
          The server's certificate is always verified, and there is no fallback to plain text.
          One of V(starttls), V(tls), V(none).
        type: str
      condor_report_mail_ca_file:
        description: The controller's file of the authorities to trust, in place of the system's.
        type: str
      condor_report_mail_user:
        description: The user to log in as. It needs O(condor_report_mail_password).
        type: raw
      condor_report_mail_password:
        description: The password of O(condor_report_mail_user). It is only sent encrypted. Keep
          it in a vault or an AWX credential.
        type: raw
