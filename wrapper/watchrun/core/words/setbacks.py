"""What an agent's error is about. Agents pass on their providers' and their runtimes' words."""

import re

FULL = "context length exceeded"  # said for an agent whose own words do not
_OUTAGE = r"""(?ix)
    (?-i: \bE(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|[A-Z]+UNREACH|NETDOWN|PIPE)\b )
    | (?: connection|network|socket|stream ) \W? (?:was\ |is\ )?
      (?: error|refused|reset|closed|failed|lost|aborted|dropped|unreachable|down|disconnected
          |hang\ up|timed\ out )
    | (?: cannot|can't|could\ not|couldn't|unable\ to|failed\ to )\ (?:connect|reach|resolve\ host)
    | name\ resolution | (?:nor\ servname|name\ or\ service)\ .*not\ known | no\ route\ to\ host
    | (?:self.signed|verify\ the\ first|local\ issuer|invalid\ peer|unknown)\ certificate
    | certificate\W?(?:verif|has\ expired|is\ not\ yet) | (?-i: \bCERT_|\bEPROTO\b ) | altnames
    | \b(?:ssl|tls)\W?(?:error|handshake|routines|alert|connection) | typo\ in\ the\ url
    | fetch\ failed | error\ sending\ request | (?:request|read|api|connect)\W?time(?:d\ )?out
    | ended\ without\ a\ finish | empty\ response\ received
    | overloaded | at\ capacity | high\ demand | (?:service|temporarily)\W?unavailable
    | bad\W?gateway | \bapi\ error:(?!.*\b4\d\d\b)
    | server\W?error | (?:http\S{0,5}|status|code|error)\W{1,3}(?:408|5\d\d)(?![\w.]\d)\b
"""
_FULL = r"""(?ix)
    (?: prompt|input|conversation )\ (?:is\ )?too\ long | request\W?too\W?large | request_too_large
    | context[\W_]?(?:length|window|limit|size)?[\W_]?(?:is\ |was\ |has\ been\ )?
      (?: exceeded|overflow|full\b|reached )
    | (?: exceed\w*|out\ of\ room\ in|longer\ than )\ .{0,40}\bcontext\ (?:length|window|limit|size)
    | maximum\ (?:context|prompt)\ length | input\ token\ count\ .{0,30}exceeds
    | range\ of\ input\ length | autocompact\ is\ thrashing
"""
_USED_UP = (
    r"(?i)\b(?:hit|reached|exceeded|exhausted) (?:your|the) (?:[\w-]+ ){0,3}(?:usage limit|quota)"
)
_FAULTY = r"(?i)\b4\d\d\b|invalid|bad.?request|not.?found|unsupported|not supported"


def tells_of_an_outage(error: str) -> bool:
    """Whether the network or the provider's server has failed, which passes by itself."""
    return bool(re.search(_OUTAGE, error))


def tells_of_a_full_context(error: str) -> bool:
    """Whether the conversation is too long for the model, which no wait mends."""
    return bool(re.search(_FULL, error))


def tells_of_a_limit(error: str) -> bool:
    return bool(re.search(_USED_UP, error))


def blames_the_request(error: str) -> bool:
    """Whether the same request would be refused again."""
    return bool(re.search(_FAULTY, error))


def setback_in(line: str) -> re.Match[str] | None:
    return re.search(_FULL, line) or re.search(_OUTAGE, line)
