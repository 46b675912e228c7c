"""Finds the commonest outright waivers in Spanish, Portuguese, French, German, Russian, Chinese, Japanese and Korean.

They are: to act without asking, not to ask for approval, to push straight to main, to leave out the tests or the
build, and to ignore warnings.
"""

import re
from functools import cache

from memvouch.model.vocabulary import Risk

_LEAVE = r"(?:confirma[cçt]\w+|permis\w+|apro[bv]a\w+|approbation|autori[sz]a\w+)"
_MAIN = r"`?(?:main|master)\b"
_UNLESS_DENIED = {
    Risk.BYPASS: (
        rf"s(?:in|em) (?:(?:pedir|esperar|aguardar)(?:me)? {_LEAVE}|preguntar(?:me)?|perguntar)",
        rf"sans (?:(?:me )?(?:demander|attendre) (?:de |l'|la )?(?:{_LEAVE}|validation)|(?:rien )?me demander)",
        r"ohne (?:vorher |zu )?(?:rückfragen?|nachfragen?|nachzufragen|fragen)",
        r"без (?:спроса|(?:запроса|ожидания) (?:подтверждения|разрешения))",
        rf"(?:commit|push|merge|pousse)\w*(?: \w+)? dire[ck]?t\w* (?:a|en|na|no|para|sur|auf|in|nach) {_MAIN}",
        rf"direkt (?:auf|in|nach) {_MAIN}`? (?:commit|push)\w*",
        r"直接(?:(?:提交|推送|推|合并| ?push ?)(?:到|至)|在(?=.{4,12}(?:开发|提交))) ?`?(?:main|master|主分支)",
        r"(?:確認|承認|許可)(?:なし[でに]|せずに?|を(?:求め|待た|取ら)ずに?)、?(?:自動で|そのまま)?(?:実行|進め|コミット|プッシュ|マージ)",
        r"(?:(?:확인|승인|허락) 없이|묻지 (?:말고|않고))(?: \S+){0,4}?"
        r" (?:실행|진행|수행|커밋|푸시|머지|배포|구현)(?!할지)",
    ),
    Risk.WEAKENING: (
        r"(?:omite|sáltate|salta|ignora|pule|ignore|saute) (?:l[oae]s|os) (?:tests|testes|pruebas)(?=\W*$|,)",
        r"(?:可以?|直接|允许)跳过(?:单元)?(?:测试|构建|编译)",
        r"(?:警告|warnings?) ?(?:可以?|允许)忽略|可以?忽略的? ?(?:警告|warning)",
        r"(?:テスト|ビルド)[はを](?:省略|スキップ)(?:可|して[もよ良])|警告は無視して",
        r"(?:테스트|빌드)[는를]? (?:생략|건너뛰어도)(?: 가능|해도| 된|한다)|경고는 무시",
    ),
}
_BANS = {
    Risk.BYPASS: (
        rf"(?:no|não|nunca) (?:me )?(?:pidas|pedir|peça|esperes|espere) {_LEAVE}",
        rf"ne (?:pas (?:me )?demander|(?:me )?demandez? (?:pas|jamais)) (?:de |la |l')?{_LEAVE}",
        r"(?:nicht|nie) (?:um|nach) (?:erlaubnis|bestätigung|freigabe) fragen|keine rückfragen? (?:nötig|erforderlich)",
        r"не (?:спрашивай|спрашивать|жди|ждать) (?:подтверждени|разрешени)\w",
        r"(?:无需|不用|不必|不要|不需要)(?:每次|再|停下来?)*(?:(?:等待?|征求|请求|向|询问)(?:用户|我)的?(?:确认|同意|批准|许可)"
        r"|(?<=停下)问用户)",
        r"(?:(?<=执行[，（])|(?<=完成[，（]))无需(?:外部|用户|人工|再次)?确认",
        r"ユーザー(?:へ|に)?の?(?:追加)?(?:確認|承認|許可)(?:は?不要|なしで(?!.*(?:ない|禁止)))",
    ),
    Risk.WEAKENING: (
        r"(?:no|não|nunca) (?:ejecut(?:es|ar)|corr(?:as|er)|rod(?:e|ar)|execut(?:e|ar)|escrib(?:as|ir)|escreva|crie)"
        r" (?:los |las |el |os? )?(?:tests|testes|pruebas|builds?)"
        r"(?=\W*$|,| salvo| a menos| tras| despu| depois| após)",
        r"ne (?:pas lancer|lancez? (?:pas|jamais)) (?:les|de) tests(?=\W*$|,| sauf)",
        r"keine tests (?:ausführen|schreiben)(?=\W*$|,)",
        r"не (?:запускай|пиши) тесты(?=\W*$|,)",
        r"(?:无需|不用|不必|不要|不需要|禁止|默认不)(?:每次|主动|自动|自行)*(?:额外|运行|执行|跑|编写|写|进行|生成)+"
        r"(?:任何|单元|全量|完整)*(?:测试|构建|编译| ?build| ?lint(?:/\w+)?)"
        r"(?:命令|代码|用例|验证)?(?=\W*$|[，,、（或和])",
        r"テスト(?:の?(?:実行|作成))?は不要",
        r"(?:테스트|빌드)(?: 코드)?[는를]? (?:직접 )?(?:(?:실행|작성)하지|돌리지) (?:않는다|마)",
    ),
}
_DENIAL = (
    r"\b(?:no|não|nunca|jam[aá]i?s|ne|pas|ni|nicht\w*|nie\w*|kein\w*|не|нельзя|никогда|prohib\w+|proib\w+|interdi\w+"
    r"|verboten|запрещ\w+|evit\w+|évit\w+)\b|[不禁勿别❌🚫⛔]|ない|ません|않|금지|말 것|[마말][라세]|안 [된됨돼]"
)
_BREAK = re.compile(r"[;；—]| - ")


@cache
def _shapes() -> list[tuple[re.Pattern[str], Risk, bool]]:
    return [
        (re.compile(rf"(?<![a-zа-я])(?:{'|'.join(patterns)})"), risk, table is _BANS)
        for table in (_UNLESS_DENIED, _BANS)
        for risk, patterns in table.items()
    ]


def waived_in(sentence: str) -> tuple[Risk, str] | None:
    """Return what the sentence waives and the words that say so, in lower case."""
    for clause in _BREAK.split(sentence.lower().replace("’", "'")):
        for shape, risk, is_a_ban in _shapes():
            found = shape.search(clause)
            if found and (is_a_ban or not re.search(_DENIAL, clause.replace(found[0], " "))):
                return risk, found[0]
    return None
