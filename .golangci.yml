version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      mode: restricted
    # A package imports only what stands below it; see docs/architecture.md.
    depguard:
      rules:
        event:
          files: ["**/event/*.go", "!$test"]
          deny: [{ pkg: acpd/, desc: event imports nothing of acpd }]
        foundations:
          files: ["**/internal/rule/*.go", "**/internal/cmdline/*.go", "**/internal/proc/*.go", "**/internal/guard/*.go", "**/internal/shape/*.go", "**/internal/secrets/*.go", "**/internal/gitconfig/*.go", "!$test"]
          deny: [{ pkg: acpd/, desc: foundations import nothing of acpd }]
        config:
          files: ["**/internal/config/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/disk, acpd/internal/rule]
          deny: &upward [{ pkg: acpd/, desc: a package imports only what stands below it }]
        setup:
          files: ["**/internal/setup/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/config, acpd/internal/disk, acpd/internal/rule, acpd/internal/secrets]
          deny: *upward
        sandbox:
          files: ["**/internal/sandbox/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/disk, acpd/internal/guard, acpd/internal/proc, acpd/internal/secrets]
          deny: *upward
        persist:
          files: ["**/persist/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/disk, acpd/internal/guard]
          deny: *upward
        transcript:
          files: ["**/internal/transcript/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/escape, acpd/internal/frame, acpd/internal/shape, acpd/internal/unified, acpd/internal/words, acpd/persist]
          deny: *upward
        toolbridge:
          files: ["**/toolbridge/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/cmdline, acpd/internal/disk, acpd/internal/guard, acpd/internal/gitconfig, acpd/internal/rule, acpd/internal/shape, acpd/internal/secrets]
          deny: *upward
        sampler:
          files: ["**/sampler/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/guard, acpd/internal/shape, acpd/internal/secrets]
          deny: *upward
        chatstate:
          files: ["**/chatstate/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/guard, acpd/internal/shape, acpd/persist, acpd/sampler]
          deny: *upward
        connection:
          files: ["**/internal/connection/**/*.go", "**/internal/connection/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/config, acpd/internal/connection/, acpd/internal/disk, acpd/internal/guard, acpd/internal/proc, acpd/sampler, acpd/internal/secrets]
          deny: *upward
        snapshot:
          files: ["**/internal/snapshot/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/disk, acpd/internal/guard, acpd/internal/secrets]
          deny: *upward
        tools:
          files: ["**/internal/tool/**/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/event, acpd/internal/disk, acpd/internal/escape, acpd/internal/guard, acpd/internal/merge, acpd/internal/proc, acpd/internal/sandbox, acpd/internal/tool/, acpd/internal/words, acpd/toolbridge, acpd/internal/gitconfig, acpd/internal/secrets]
          deny: *upward
        minilm:
          files: ["**/internal/minilm/*.go", "**/internal/index/api/*.go", "!$test"]
          deny: *upward
        worker:
          files: ["**/internal/worker/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/proc]
          deny: *upward
        index:
          files: ["**/internal/index/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/index/api]
          deny: *upward
        index-serve:
          files: ["**/internal/index/serve/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/config, acpd/internal/connection, acpd/internal/index, acpd/internal/minilm, acpd/internal/worker, acpd/sampler]
          deny: *upward
        actor:
          files: ["**/actor/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/chatstate, acpd/event, acpd/internal/guard, acpd/internal/words, acpd/persist, acpd/sampler, acpd/toolbridge, acpd/internal/secrets]
          deny: *upward
        doctor:
          files: ["**/internal/doctor/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/chatstate, acpd/event, acpd/internal/config, acpd/internal/connection, acpd/internal/disk, acpd/internal/guard, acpd/internal/proc, acpd/internal/sandbox, acpd/internal/tool/shell, acpd/persist, acpd/sampler, acpd/toolbridge]
          deny: *upward
        extensions:
          files: ["**/internal/extension/**/*.go", "!$test"]
          deny:
            - { pkg: acpd/kernel, desc: declare an interface for kernel to supply }
            - { pkg: acpd/acp, desc: extensions stand below the transports }
            - { pkg: acpd/internal/client, desc: extensions stand below the clients }
        kernel:
          files: ["**/kernel/*.go", "!$test"]
          deny:
            - { pkg: acpd/acp, desc: the kernel stands below the transports }
            - { pkg: acpd/internal/client, desc: the kernel stands below the clients }
        record:
          files: ["**/internal/record/*.go", "**/internal/artifact/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/config, acpd/internal/disk]
          deny: *upward
        link:
          files: ["**/internal/link/*.go", "**/internal/frame/*.go", "!$test"]
          list-mode: lax
          allow: [acpd/internal/frame]
          deny: *upward
        server:
          files: ["**/internal/server/*.go", "!$test"]
          deny: [{ pkg: acpd/internal/client, desc: clients stand above the server }]
        acp:
          files: ["**/acp/*.go", "!$test"]
          deny: [{ pkg: acpd/internal/client, desc: clients stand above acp }]
        lark:
          files: ["$all", "!**/cmd/acpd-feishu/**"]
          deny: [{ pkg: github.com/larksuite, desc: it takes a minute to compile }]
        product:
          files: ["$all", "!$test", "!**/internal/testkit/**"]
          deny: [{ pkg: acpd/internal/testkit, desc: the test kit stands on top }]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
