"""Words that look like names and are general knowledge, and the words that say what a name names."""

import re

_TERM = re.compile(
    r"p(?:25|50|75|90|95|98|99|999|99\.9+)|[1-5]xxs?|[45]\dxs?|k[38]s|i18n|ipv[46]|https?[123]|h2c?|utf-?(?:8|16)|base64"
    r"|sha-?(?:1|256|512)|md5|x\.?509|oauth2|s3|ec2|e2e|l[347]|[ts][ls][sl]v?1\.[0-3]|(?:u?int|float)(?:8|16|32|64)"
    r"|x86(?:[_-]64)?|a(?:md|rm)64|log4j2?|n\+1|24x7|(?:iso|rfc)-?\d++|\d++(?:st|nd|rd|th)|e\.g|i\.e|p[0-4]|q[1-4]"
    r"|(?:step|phase|priority|option|top|tier|level|layer|round|sev|fault|issue|cause|non|sub|pre|post|http|exit)-?\d{1,3}"
    r"|(?:config|deploy|replica|stateful|daemon|cron|node|cluster|service|network|storage|persistent|role|resource|limit"
    r"|endpoint|horizontal|vertical|pod|load)(?:map|set|job|port|ip|account|policy|policie|class|volume|volumeclaim|role"
    r"|binding|rolebinding|quota|range|slice|podautoscaler|disruptionbudget|balancer|monitor)s?"
    r"|postgresql|mysql|mongodb|dynamodb|mariadb|rabbitmq|github|gitlab|javascript|typescript|node\.js|promql|logql"
    r"|graphql|grpc|opentelemetry|opensearch|elasticsearch|cloudwatch|pagerduty|argocd|tidb|tikv|tiflash|ticdc|tiproxy"
    r"|topsql|devops|[kmgt]i?b|vcpus?|qos|mtls|kubectl|true|false|null|none",
    re.IGNORECASE,
)
_KINDS = (
    r"(?:service|pod|deployment|namespace|container|node|host|cluster|secret|configmap|statefulset|daemonset|job"
    r"|database|queue|topic|sidecar|app|application)s?"
)
KIND_AFTER = re.compile(rf"[`*]*+ {_KINDS}\b", re.IGNORECASE)
KIND_BEFORE = re.compile(rf"(?:\b{_KINDS}\W{{1,5}}|\b(?:in|for|of|from|on|the|-n) [`*]++)$", re.IGNORECASE)

_ADJECTIVE = re.compile(
    r"\w+(?:ed|y|ic|al|ive|ous|ble|ful|less|est|ary|ent|ant|stream|wide|level)"
    r"|(?:fail|crash|runn|pend|exist|remain|miss|correspond|underly|offend|call|restart|follow|work|match|misbehav|host"
    r"|consum|receiv|back|result|start|terminat|surviv|own|serv|depend|originat|request|leak|loop|fac)ing"
    r"|same|other|new|old|newer|older|first|second|third|last|next|previous|main|only|whole|entire|bad|good|broken|right"
    r"|wrong|correct|slow|dead|down|stuck|single|two|three|four|five|target|source|root|parent|child|full|live|idle|init"
    r"|kubernetes|app|application|web|backend|frontend|database|worker|control|plane|replacement|sidecar|own|given|latter"
    r"|former|busy|hot|remote|core|stale|test|prod|production|staging|client|server|caller|culprit|problem|[a-z]{1,2}"
)


def is_vocabulary(token: str) -> bool:
    return _TERM.fullmatch(token) is not None


def is_adjective(word: str) -> bool:
    """Whether the word in "the … service" describes it and does not name it."""
    return _ADJECTIVE.fullmatch(word.rpartition("-")[2]) is not None
