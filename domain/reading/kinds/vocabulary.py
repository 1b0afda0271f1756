"""Words that look like names and are general knowledge, and the words that say what a name names."""

import re

_TERM = re.compile(
    r"p(?:25|50|75|90|95|98|99|999|99\.9+)|[1-5]xxs?|[45]\dxs?|k[38]s|i18n|ipv[46]|https?[123]|h2c?|utf-?(?:8|16)|base64"
    r"|sha-?(?:1|256|512)|md5|ed25519|x\.?509|oauth2|s3|ec2|e2e|l[347]|[ts][ls][sl]v?1\.[0-3]|(?:u?int|float)(?:8|16|32|64)"
    r"|x86(?:[_-]64)?|a(?:md|rm)64|log4j2?|n\+1|24x7|(?:iso|rfc)-?\d++|\d++(?:st|nd|rd|th)|e\.g|i\.e|p[0-4]|q[1-4]"
    r"|(?:step|phase|priority|option|top|tier|level|layer|round|sev|fault|issue|cause|non|sub|pre|post|http|exit)-?\d{1,3}"
    r"|(?:config|deploy|replica|stateful|daemon|cron|node|cluster|service|network|storage|persistent|role|resource|limit"
    r"|endpoint|horizontal|vertical|pod|load)(?:map|set|job|port|ip|account|policy|policie|class|volume|volumeclaim|role"
    r"|binding|rolebinding|quota|range|slice|podautoscaler|disruptionbudget|balancer|monitor)s?"
    r"|postgresql|mysql|mongodb|dynamodb|mariadb|rabbitmq|github|gitlab|javascript|typescript|node\.js|promql|logql"
    r"|graphql|grpc|opentelemetry|opensearch|elasticsearch|cloudwatch|pagerduty|argocd|tidb|tikv|tiflash|ticdc|tiproxy"
    r"|topsql|devops|qos|mtls|kubectl|true|false|null|none",
    re.IGNORECASE,
)
_KINDS = (
    r"(?:service|pod|deployment|namespace|container|node|host|cluster|secret|configmap|statefulset|daemonset|job"
    r"|database|queue|topic|sidecar|app|application)s?"
)
KIND_AFTER = re.compile(rf"[`*]*+ {_KINDS}(?![\w-])", re.IGNORECASE)
KIND_BEFORE = re.compile(rf"(?:\b{_KINDS}\W{{1,5}}|\b(?:in|for|of|from|on|the|-n) [`*]++)$", re.IGNORECASE)

_ADJECTIVE = re.compile(
    r"\w+(?:ed|y|ic|al|ive|ous|ble|ful|less|est|ary|ent|ant|stream|wide|level)"
    r"|(?:fail|crash|runn|pend|exist|remain|miss|correspond|underly|offend|call|restart|follow|work|match|misbehav|host"
    r"|consum|receiv|back|result|start|terminat|surviv|own|serv|depend|originat|request|leak|loop|fac)ing"
    r"|same|other|new|old|newer|older|first|second|third|last|next|previous|main|only|whole|entire|bad|good|broken|right"
    r"|wrong|correct|slow|dead|down|stuck|single|two|three|four|five|target|source|root|parent|child|full|live|idle|init"
    r"|kubernetes|app|application|web|backend|frontend|database|worker|control|plane|replacement|sidecar|own|given|latter"
    r"|former|standard|default|usual|relevant|specific|primary"
    r"|busy|hot|remote|core|stale|test|prod|production|staging|client|server|caller|culprit|problem|[a-z]{1,2}"
)

# What a writer knows without the evidence: signals, error numbers, programs, and the fields of a workload's manifest.
_COMMON_KNOWLEDGE = re.compile(
    r"SIG[A-Z]{3,5}|E(?:NO|CONN|ADDR|ACCES|PERM|PIPE|TIMED|[MN]FILE|AGAIN|HOST|ROFS)[A-Z]*|NXDOMAIN|OOM"
    r"|[a-z]{1,3}|curl|wget|grep|ping|bash|helm|sleep|exec|describe|logs|latest|default|localhost|0\.0\.0\.0|127\.0\.0\.1"
    r"|(?:liveness|readiness|startup)Probes?|node(?:Selector|Affinity|Name)|tolerations|initContainers?|imagePull[A-Z]\w+"
    r"|(?:restart|dns)Policy|(?:target|container|host|node)Port|initialDelaySeconds|env|envFrom|requests|limits|selector"
    r"|(?:spec|resources|metadata|status)(?:\.[A-Za-z]+)*|CoreDNS|kube-(?:proxy|scheduler|dns|apiserver)|kubelet"
)
# A kill for lack of memory is also known by its exit code and by the kernel's words.
OOM_KILL = re.compile(r"OOM-?[Kk]ill\w*")
SIGN_OF_AN_OOM_KILL = re.compile(r"oom(?<![a-z]oom)|137|out ?of ?memory|sigkill|killed")
_COMPOUND = re.compile(
    r"(?:^|-)(?:to|of|in|on|off|out|up|by|the|and|non|re|pre|post|self|well|only|time|term|free|wide|high|low|long)(?:-|$)"
)


def is_common_knowledge(token: str) -> bool:
    """Whether a name is worth a receipt where the evidence has it, but no mark where it does not."""
    return _COMMON_KNOWLEDGE.fullmatch(token) is not None


def is_english_compound(token: str) -> bool:
    """Whether a word with hyphens, such as "end-to-end" or "read-only", is no name."""
    return _COMPOUND.search(token.lower()) is not None


def is_vocabulary(token: str) -> bool:
    return _TERM.fullmatch(token) is not None


def is_adjective(word: str) -> bool:
    """Whether the word in "the … service" describes it and does not name it."""
    return _ADJECTIVE.fullmatch(word.rpartition("-")[2]) is not None
