# Model-written, and not reviewed by an agronomist or a native speaker.
name: Kiswahili
months: [Jan, Feb, Mac, Apr, Mei, Jun, Jul, Ago, Sep, Okt, Nov, Des]

# Verbs agree with "dalili" (signs), so {diseases} may be of any noun class or number.
say:
  date: "{day} {month} {year}"
  date_and_time: "{date}, {time}"
  list: "{others} na {last}"
  found: dalili za {diseases} zimeonekana
  possible: huenda kuna dalili za {diseases}, hazijathibitishwa
  healthy: mimea inaonekana kuwa na afya
  was_healthy: mimea imekuwa ikionekana kuwa na afya
  camera_failed: kamera haifanyi kazi
  model_failed: programu ya utambuzi haifanyi kazi
  outbox_failed: kifaa hakiwezi kusoma kumbukumbu zake; kagua kadi yake
  only_alarms: programu ya utambuzi haijui majani yenye afya, kwa hiyo haiwezi kujua kama mimea ina ugonjwa
  no_picture_yet: bado hakuna picha inayofaa
  no_picture_since: hakuna picha inayofaa tangu wakati huo
  simulated: mwigo
  confirmed: dalili za {diseases} zimethibitishwa
  spreading: dalili za {diseases} zinaenea
  cleared: dalili za {diseases} hazionekani tena
  blind: hakuna picha inayofaa kwa siku nzima; kagua kamera
  no_healthy_picture: bado hakuna picha ya majani yenye afya
  view_no_leaf: kamera haioni majani; kagua kamera
  view_too_far: majani yanaonekana madogo mno; sogeza kamera karibu
  view_poor_image: picha ni mbaya mno kuweza kutambuliwa; kagua kamera
  view_changed: kuna kitu kimebadilika, na hali ya mimea haiwezi kutambuliwa tena; nenda ukaangalie
  view_unsuited: programu ya utambuzi haifai kwa mwonekano huu
  check_changed: kuna kitu kimebadilika, na hali ya mimea haiwezi kutambuliwa tena; nenda ukaangalie
  check_possible_disease: huenda kuna dalili za {diseases}, lakini picha nyingi hazifai; nenda ukaangalie
  ended_model_changed: dalili za {diseases} hazifuatiliwi tena kwa sababu programu ya utambuzi imebadilika; kagua mimea mwenyewe
  ended_reset: tahadhari ya {diseases} imefungwa kwa sababu kifaa kimeanzishwa upya
  ended_withdrawn: tahadhari ya {diseases} imeondolewa kwa sababu ilitajwa kuwa si sahihi

crops:
  apple: tufaha
  bean: maharage
  blackgram: choroko nyeusi
  coffee: kahawa
  potato: viazi mviringo
  rice: mpunga
  sunflower: alizeti
  tomato: nyanya

advice:
  any:
    healthy:
      name: afya nzuri
      what: Picha haionyeshi ugonjwa wowote ambao kifaa hiki kinaujua. Hakiwezi kuona mizizi, majani mengine wala magonjwa mengine.
      confirm: Angalia pande zote mbili za majani ya zamani na machanga, katika sehemu mbalimbali za shamba.
      now:
        - Picha hii haitoi sababu ya kunyunyizia dawa.
        - Kagua shamba kila wiki, na tena baada ya mvua.
      adviser: Mwite afisa ugani mimea ikinyauka, ikigeuka njano au ikiacha kukua, hata kama picha zinaonyesha afya nzuri.
    unsure:
      name: hakuna uhakika
      what: Kifaa hakiwezi kujua kama jani hili lina afya au lina tatizo gani. Huenda ni ugonjwa ambao programu ya utambuzi haiujui.
      confirm: Angalia pande zote mbili za jani, na ulilinganishe na majani ya mimea mingine.
      now:
        - Piga picha nyingine ya jani moja kwa karibu ili lijae kwenye picha, mchana lakini si kwenye jua kali.
        - Jaribu majani mengine mawili au matatu yenye alama zinazoonekana wazi.
        - Usinyunyizie dawa kwa sababu ya picha hii pekee.
      adviser: Alama zikienea na jibu likibaki bila uhakika, mwonyeshe afisa ugani.
    no_leaf:
      name: jani halionekani
      what: Picha haifanani na jani la zao ambalo kifaa hiki kinalijua.
      confirm: Hakikisha picha inaonyesha jani, na kwamba ni la zao linalofaa kwa kifaa hiki.
      now:
        - Sogea karibu ili jani moja lijaze sehemu kubwa ya picha.
        - Epuka mikono, udongo na anga kwenye picha kadiri uwezavyo.
        - Kwa kamera iliyofungwa shambani, ondoa kinachoziba lenzi na uielekeze tena kwenye majani.
      adviser: Picha safi za jani lililoharibika zikiendelea kupata jibu hili, mwonyeshe afisa ugani mmea huo.
    poor_image:
      name: picha haifai
      what: Picha haionekani vizuri vya kutosha. Haisemi lolote kuhusu afya ya mmea.
      confirm: Angalia picha. Mishipa ya jani inapaswa kuonekana.
      now:
        - Futa lenzi kwa kitambaa laini na kikavu.
        - Piga picha tena mchana, si kwenye jua kali, bila kutikisa kamera.
      adviser: Kama picha zote hazifai, mwombe aliyefunga kifaa akikague.
    dark:
      name: picha ina giza
      what: Mwanga hautoshi kulichunguza jani. Kwa kamera iliyofungwa shambani, hili ni kawaida usiku.
      confirm: Angalia picha. Rangi halisi ya jani inapaswa kuonekana.
      now:
        - Piga picha mchana, mwanga ukiwa nyuma yako. Fleshi au tochi hubadilisha rangi.
        - Hakikisha hakuna kinachofunika lenzi.
      adviser: Kama picha zina giza hata mchana, mwombe aliyefunga kifaa akikague.
    overexposed:
      name: picha ina mwanga mwingi mno
      what: Mwanga mkali umefifisha rangi za jani.
      confirm: Tafuta sehemu nyeupe au zinazong'aa kwenye jani katika picha.
      now:
        - Lifunike jani lote kwa kivuli cha mwili wako au kofia, na uzime fleshi.
        - Usielekeze kamera kwenye jua. Iwekee kamera ya shambani kikinga jua kidogo.
      adviser: Kama picha zina mwanga mwingi hata kivulini, mwombe aliyefunga kifaa akikague.
    blurred:
      name: picha haiko wazi
      what: Picha si safi vya kutosha kuonyesha madoa madogo.
      confirm: Angalia picha. Mishipa na ukingo wa jani vinapaswa kuonekana wazi.
      now:
        - Futa vumbi na matone kwenye lenzi.
        - Usitikise kamera wala jani. Kwenye simu, gusa jani kwenye skrini ili lionekane wazi, na urudi nyuma kidogo lisipoonekana wazi.
        - Kwa kamera iliyofungwa shambani, kaza kishikio na urekebishe lenzi.
      adviser: Kama picha zote haziko wazi, mwombe aliyefunga kifaa akikague.
    too_small:
      name: picha ni ndogo mno
      what: Picha ni ndogo mno kuonyesha jani vizuri.
      confirm: Angalia kama ni nakala ndogo, au imekatwa kutoka picha kubwa.
      now:
        - Tumia picha halisi, si nakala ndogo wala iliyotumwa kwa ujumbe.
        - Sogea karibu badala ya kukuza picha, na uchague ukubwa zaidi wa picha kwenye mipangilio ya kamera.
      adviser: Kama picha za kamera ya shambani ni ndogo mno, mwombe aliyefunga kifaa akikague.
    too_far:
      name: majani yako mbali mno
      what: Majani ni madogo mno kwenye picha, kwa hiyo madoa yake hayaonekani.
      confirm: Angalia picha. Unapaswa kuona mishipa ya jani moja.
      now:
        - Sogeza kamera karibu, au ielekeze kwenye majani machache.
        - Kwa kamera ya shambani, kagua inakoelekea baada ya kuisogeza, kisha uikaze vizuri.
      adviser: Kama kamera haiwezi kusogezwa karibu, muulize aliyefunga kifaa kuhusu lenzi inayovuta karibu.
    strange_light:
      name: mwanga usio wa kawaida
      what: Picha karibu haina rangi au rangi zake si halisi, kama chini ya taa za kukuzia mimea au kamera ikiwa katika hali ya usiku. Magonjwa hayawezi kutofautishwa katika mwanga huo.
      confirm: Angalia picha. Jani la kijani linapaswa kuonekana kijani, si kijivu, waridi wala zambarau.
      now:
        - Piga picha kwa mwanga wa mchana au mwanga mweupe, taa za rangi zikiwa zimezimwa.
        - Zima hali ya usiku na vichujio vya rangi. Kwa kamera iliyofungwa shambani, hali ya usiku ni kawaida giza likiingia.
      adviser: Kama rangi si halisi hata mchana, mwombe aliyefunga kifaa aikague kamera.
    unfamiliar:
      name: jani halitambuliki
      what: Huenda hili ni jani, lakini halifanani na picha zilizotumika kuifundisha programu. Huenda ni zao jingine, mazingira mengine, au ugonjwa ambao programu haiujui.
      confirm: Hakikisha mmea ni wa zao ambalo kifaa hiki kinalijua. Angalia mwenyewe pande zote mbili za jani.
      now:
        - Piga picha nyingine ya jani moja kwa karibu ili lijae kwenye picha, mchana lakini si kwenye jua kali.
        - Usichukulie jibu hili kuwa mmea una afya, wala usinyunyizie dawa kwa sababu yake.
      adviser: Mwonyeshe afisa ugani mmea ulioharibika. Picha nyingi zikipata jibu hili, mwombe aliyefunga kifaa aifundishe programu kwa picha za shamba lako.
    only_alarms:
      name: haijulikani kama lina ugonjwa
      what: Programu haijawahi kuonyeshwa majani yenye afya, kwa hiyo hutaja ugonjwa hata kama haupo. Jina hilo ni la ugonjwa unaofanana zaidi tu.
      confirm: Angalia mwenyewe pande zote mbili za jani. Kama halina alama, puuza jina hilo.
      now:
        - Usinyunyizie dawa kwa sababu ya jibu hili.
        - Kagua shamba kila wiki, kwa kuwa kifaa hiki hakiwezi kulifuatilia kwa niaba yako.
      adviser: Mwonyeshe afisa ugani majani yenye alama. Mwombe aliyefunga kifaa aifundishe programu upya, pamoja na picha za majani yenye afya.

  bean:
    angular_leaf_spot:
      name: madoa pembe
      what: Kuvu wanaotia madoa kwenye majani na maganda wakati wa joto na mvua. Hubaki kwenye mbegu na mabaki ya maharage.
      confirm: Tafuta madoa ya kijivu au kahawia yenye kingo zilizonyooka, yanayoishia kwenye mishipa. Wakati wa unyevu huwa na vinyweleo vyeusi upande wa chini.
      now:
        - Usiingie kwenye maharage yakiwa yamelowa. Mwagilia udongo, si majani.
        - Kama ni majani machache tu, yachume na uyafukie mbali na shamba. Palilia ili hewa ipite.
        - Baada ya mavuno, fukia mabaki chini kabisa. Usihifadhi mbegu za mimea iliyougua.
        - Panda mahindi au nafaka nyingine hapa kwa miaka miwili, kisha tumia mbegu safi za aina yenye ukinzani.
        - Ugonjwa ukizidi kuenea karibu na wakati wa maua, muulize afisa ugani kama dawa ya kuvu iliyosajiliwa inahitajika. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani madoa yakitokea kabla au wakati wa maua, yakifika kwenye maganda, au yakiangusha majani.
    bean_rust:
      name: kutu ya maharage
      what: Kuvu wanaoenezwa na upepo. Huenea wakati wa joto la wastani, umande au mvua ikilowesha majani kwa saa nyingi.
      confirm: Tafuta chini ya jani vipele vidogo vya rangi ya kutu, mara nyingi vimezungukwa na njano. Huacha unga wa kutu kwenye kidole.
      now:
        - Mwagilia udongo, si majani, na usiingie kwenye maharage yakiwa yamelowa.
        - Kama ni majani machache tu, yachume, uyatie kwenye mfuko na uyafukie. Palilia na ung'oe maharage yaliyojiotea.
        - Baada ya mavuno, fukia mabaki chini kabisa na usafishe fito.
        - Panda zao jingine hapa kwa miaka miwili. Chagua aina yenye ukinzani, na usipande karibu na maharage yaliyotangulia.
        - Kutu ikienea kabla maganda hayajajaa, muulize afisa ugani kama dawa ya kuvu iliyosajiliwa inahitajika. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani kutu ikitokea kabla au wakati wa maua, au ikifikia mimea mingi ndani ya wiki moja. Karibu na mavuno haina madhara makubwa.

  blackgram:
    anthracnose:
      name: chule ya choroko nyeusi
      what: Kuvu wanaotia madoa kwenye majani, mashina na maganda wakati wa baridi na mvua. Hubaki kwenye mbegu na mabaki ya zao.
      confirm: Tafuta kwenye majani na maganda madoa meusi ya duara yaliyobonyea, yenye ukingo mwekundu au wa rangi ya chungwa. Sehemu zenye madoa mengi hunyauka.
      now:
        - Usiingie shambani mimea ikiwa imelowa. Mwagilia udongo, si majani.
        - Kama ni mimea michache tu, ing'oe, uitie kwenye mfuko na uifukie mbali na shamba.
        - Baada ya mavuno, fukia mabaki chini kabisa na usihifadhi mbegu za mimea iliyougua. Panda nafaka hapa kwa miaka miwili, kisha tumia mbegu safi.
        - Ugonjwa ukizidi kuenea wakati wa mvua, muulize afisa ugani kama dawa ya kuvu iliyosajiliwa inahitajika. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani miche ikifa, au madoa yakifika kwenye mashina au maganda. Madoa mengine ya majani hufanana na haya.
    leaf_crinkle:
      name: mkunjamano wa majani ya choroko nyeusi
      what: Ugonjwa unaodhaniwa kusababishwa na virusi. Hubebwa na mbegu, na huenda wadudu huueneza. Mimea iliyougua haiponi, na dawa za kuvu hazisaidii.
      confirm: Tafuta majani machanga yaliyo makubwa kuliko kawaida, yenye makunyanzi na magumu kama ngozi. Mimea inaweza kudumaa na kuwa kama kichaka, yenye maganda machache.
      now:
        - Kagua shamba kila wiki mimea ikiwa michanga. Ng'oa mimea iliyougua waziwazi, uitie kwenye mfuko na uifukie.
        - Ondoa magugu shambani na kwenye kingo zake.
        - Usihifadhi mbegu za mimea iliyougua. Msimu ujao, panda mbegu zilizothibitishwa, na uulize aina zipi zina ukinzani.
      adviser: Mwite afisa ugani kabla ya kung'oa mimea mingi au kutumia dawa yoyote ya wadudu. Wadudu wafyonzao na dawa za magugu pia huweza kukunja majani.
    powdery_mildew:
      name: ubwiri unga wa choroko nyeusi
      what: Kuvu wanaoenezwa na upepo. Hawahitaji mvua, na huzidi kuanzia wakati wa maua.
      confirm: Tafuta juu ya jani mabaka meupe kama unga yanayofutika kwa kidole. Baadaye hufunika jani, ambalo hugeuka njano na kuanguka.
      now:
        - Kuanzia wakati wa maua, kagua mimea shamba zima mara mbili kwa wiki. Palilia ili hewa ipite.
        - Baada ya mavuno, fukia mabaki chini kabisa.
        - Msimu ujao, chagua aina yenye ukinzani, panda mapema, na usisongamanishe mimea.
        - Ugonjwa ukienea kabla maganda hayajajaa, muulize afisa ugani kama dawa ya kuvu iliyosajiliwa inahitajika. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani ugonjwa ukitokea kabla au wakati wa maua, au ukifika kwenye maganda. Karibu na mavuno madhara yake ni madogo zaidi.
    yellow_mosaic:
      name: batobato njano ya choroko nyeusi
      what: Virusi vinavyoenezwa na inzi weupe. Hudhuru zaidi mimea michanga. Mimea iliyougua haiponi, na dawa za kuvu hazisaidii.
      confirm: Tafuta mabaka ya njano kali yaliyochanganyika na kijani, kwanza kwenye majani machanga. Tikisa mmea uone kama wadudu wadogo weupe wanaruka.
      now:
        - Mimea ikiwa bado michanga na iliyougua ni michache, ing'oe, uitie kwenye mfuko na uifukie.
        - Ondoa magugu shambani na kwenye kingo zake. Fuatilia inzi weupe kwa mitego ya njano yenye gundi.
        - Msimu ujao, chagua aina yenye ukinzani, panda mbali na choroko zilizotangulia, na uzungushie shamba mahindi au mtama.
      adviser: Mwite afisa ugani mara moja ugonjwa ukitokea kabla ya maua, na kabla ya kutumia dawa yoyote ya wadudu. Inzi weupe ni sugu kwa dawa nyingi.

  coffee:
    miner:
      name: kidomozi wa majani ya kahawa
      what: Kiwavi wa nondo mdogo sana, anayekula ndani ya jani. Huzidi wakati wa joto na ukame. Dawa za kuvu hazimuui.
      confirm: Tafuta mabaka makavu ya kahawia ambayo ngozi yake ya juu hubanduka. Ndani kuna chembe nyeusi au viwavi wadogo weupe.
      now:
        - Fungua mabaka machache. Yakiwa matupu, uharibifu ni wa zamani na hauhitaji dawa.
        - Kwenye miche na mibuni michanga, waponde viwavi ndani ya mabaka yao.
        - Weka matandazo ili udongo ubaki na unyevu, na uache kivuli kiasi.
        - Acha mimea yenye maua karibu kwa ajili ya nyigu wanaoua vidomozi. Dawa za wadudu zinazoua nyigu hao zinaweza kuongeza tatizo.
      adviser: Mwite afisa ugani kama zaidi ya jani moja hivi kati ya kumi lina viwavi hai au majani yanaanguka, na kabla ya kutumia dawa yoyote ya wadudu.
    rust:
      name: kutu ya majani ya kahawa
      what: Kuvu wanaoenezwa na upepo, mvua na wafanyakazi. Huangusha majani, na hivyo hupunguza mavuno ya msimu huu na ujao.
      confirm: Tafuta madoa ya njano juu ya jani, yenye unga wa rangi ya chungwa upande wa chini unaofutika kwa kidole.
      now:
        - Kagua mibuni shamba zima, na uhesabu majani mangapi kati ya mia yana unga. Fanya kazi kwenye mistari iliyougua mwishoni, ikiwa imekauka.
        - Palilia, pogoa matawi yaliyosongamana na upunguze kivuli kizito, ili majani yakauke haraka.
        - Ipe mibuni mbolea ya kutosha, hasa mwaka wa matunda mengi.
        - Unapopanda upya, uliza aina zipi bado zina ukinzani dhidi ya kutu katika eneo lako.
        - Muulize afisa ugani kuhusu dawa ya shaba iliyosajiliwa mvua zinapoanza. Hukinga majani mazima lakini haiponyi yaliyougua. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani kama zaidi ya majani matano hivi kati ya mia yana unga, majani yanaanguka, au aina yenye ukinzani imeugua.
    phoma:
      name: madoa ya phoma
      what: Kuvu wa maeneo yenye baridi, unyevu na upepo. Huingia kwenye majani machanga na machipukizi kupitia majeraha madogo.
      confirm: Tafuta mabaka ya kahawia iliyokolea au meusi kwenye kingo za majani machanga, ambayo hujikunja. Ncha za machipukizi zinaweza kuwa nyeusi na kukauka.
      now:
        - Wakati hakuna mvua, kata ncha zilizokufa hadi sehemu nzima na uzifukie. Safisha kisu kabla ya kuhamia mbuni mwingine.
        - Ikinge miche, na upande miti ya kuzuia upepo upande unakotoka upepo baridi.
        - Epuka mbolea nyingi ya naitrojeni, ambayo hufanya machipukizi kuwa laini.
        - Ugonjwa ukirudi kila msimu wa baridi, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa karibu na wakati wa maua. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani machipukizi mengi yakikauka, au maua na matunda machanga yakiwa meusi. Magonjwa mengine hatari hufanana na huu.
    cercospora:
      name: madoa jicho ya kahawa
      what: Kuvu (Cercospora) wanaoshambulia hasa mibuni isiyo na lishe au maji ya kutosha, au iliyo kwenye jua kali.
      confirm: Tafuta madoa ya duara ya kahawia, yenye kijivu katikati na njano pembeni, bila unga wa rangi ya chungwa. Matunda yanaweza kuwa na mabaka meusi yaliyobonyea.
      now:
        - Weka matandazo, palilia, na ukiweza mwagilia udongo wakati wa ukame.
        - Ipe miche na mibuni iliyo juani kivuli kiasi, na uache nafasi kati ya miche ili hewa ipite.
        - Weka mboji au samadi iliyooza vizuri. Kipimo cha udongo huonyesha kama naitrojeni au potasiamu imepungua.
        - Ugonjwa ukiendelea kuenea, muulize afisa ugani kuhusu dawa ya shaba iliyosajiliwa. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani matunda yakiwa na madoa, kwa kuwa chulebuni (CBD) hufanana na huu, au miche ikipukutisha majani.

  apple:
    scab:
      name: kigaga cha tufaha
      what: Kuvu wanaokaa kwenye majani yaliyoanguka wakati wa baridi, na kuambukiza majani machanga na matunda mvua za msimu wa kuchipua zikinyesha.
      confirm: Tafuta madoa laini kama mahameli, ya kijani iliyokolea hadi meusi, yasiyo na kingo dhahiri. Matunda hupata magaga meusi na yanaweza kupasuka.
      now:
        - Mwagilia chini ya miti, kamwe si juu yake.
        - Kusanya majani yaliyoanguka kabla ya msimu wa kuchipua na uyaondoe, au uyakatekate ili yaoze.
        - Pogoa wakati wa baridi ili hewa ipite. Chagua aina zenye ukinzani kwa miti mipya.
        - Muulize afisa ugani kuhusu salfa iliyosajiliwa ya kukinga majani mapya. Mafuta ya mwarobaini hutumika pia, lakini husaidia kidogo zaidi. Fuata maelekezo ya lebo.
        - Salfa na dawa yoyote ya mafuta, hata ya mwarobaini, huunguza majani zikitumiwa kwa kupishana wiki chache. Zote mbili zinaweza kuunguza wakati wa joto kali.
      adviser: Mwite afisa ugani madoa yakitokea karibu na wakati wa maua au kwenye matunda, au majani yakianguka mapema. Dawa husaidia tu ikitumiwa kwa wakati unaofaa.
    rust:
      name: kutu ya tufaha
      what: Kuvu wanaoletwa na upepo kutoka kwenye mitarakwa wakati wa mvua za msimu wa kuchipua. Hawaenei kutoka mtufaha mmoja hadi mwingine.
      confirm: Tafuta juu ya jani madoa ya njano na chungwa kali, mara nyingi yenye ukingo mwekundu. Baadaye vimirija vidogo huota upande wa chini.
      now:
        - Acha majani yenye madoa mtini. Kuyachuma au kuyanyunyizia dawa hakusaidii.
        - Mwishoni mwa msimu wa baridi, kata vinundu vya duara vya kahawia kwenye mitarakwa yako. Usipande mitarakwa karibu na mitufaha.
        - Chagua aina zenye ukinzani kwa miti mipya.
        - Ugonjwa ukiwa mkali kila mwaka, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa kwa msimu ujao wa maua. Fuata maelekezo ya lebo.
      adviser: Mwite afisa ugani matunda yakiwa na madoa, majani yakianguka mapema, au kutu hii ikiwa ngeni katika eneo lako. Katika nchi nyingine ni lazima kuiripoti.
    frog_eye_leaf_spot:
      name: madoa jicho la chura
      what: Huu ni uozo mweusi unapokuwa kwenye majani. Kuvu wake huishi kwenye matawi yaliyokufa na matunda yaliyokauka.
      confirm: Tafuta madoa ya duara yenye kahawia hafifu katikati na ukingo wa zambarau, mara nyingi chini ya kitawi kilichokufa au tufaha lililonyauka.
      now:
        - Ondoa matunda yaliyonyauka mtini na ardhini, na uyafukie.
        - Wakati hakuna mvua, hasa msimu wa baridi, kata matawi yaliyokufa au yenye vidonda na uyatoe shambani.
        - Mwagilia wakati wa ukame, na uepuke kujeruhi gome.
      adviser: Mwite afisa ugani matunda yakioza, gome la shina au matawi makuu likibonyea, au madoa yakitokea baada ya kunyunyizia dawa, kwa kuwa kuungua kwa dawa hufanana nayo.
    black_rot:
      name: uozo mweusi wa tufaha
      what: Kuvu wanaotia madoa kwenye majani, kuozesha matunda na kuua gome. Huishi kwenye matawi yaliyokufa na matunda yaliyokauka. Kwenye majani huitwa madoa jicho la chura.
      confirm: Tafuta kwenye majani madoa ya duara yenye kahawia hafifu katikati na ukingo wa zambarau. Matunda hupata uozo mgumu wa kahawia wenye miduara myeusi, kisha hunyauka.
      now:
        - Ondoa matunda yaliyooza na yaliyonyauka mtini na ardhini, na uyafukie.
        - Wakati hakuna mvua, hasa msimu wa baridi, kata matawi yaliyokufa au yenye vidonda na uyatoe shambani.
        - Mwagilia wakati wa ukame, na uepuke kujeruhi gome na matunda.
      adviser: Mwite afisa ugani matunda yakioza, gome la shina au matawi makuu likibonyea, au madoa yakitokea baada ya kunyunyizia dawa, kwa kuwa kuungua kwa dawa hufanana nayo.
    powdery_mildew: {name: ubwiri unga wa tufaha}
    complex: {name: uharibifu mchanganyiko wa majani}
    multiple_diseases: {name: magonjwa kadhaa}

  tomato:
    early_blight:
      name: bakajani tangulia
      what: Kuvu wanaoanzia kwenye majani ya zamani wakati wa joto na mvua. Hubaki kwenye mabaki ya nyanya na viazi mviringo.
      confirm: Tafuta kwenye majani ya chini madoa makavu ya kahawia yenye miduara ndani ya miduara, yaliyozungukwa na njano.
      now:
        - Mimea ikiwa haijalowa, ondoa majani ya chini yenye madoa na uyafukie. Acha angalau theluthi mbili za majani.
        - Funga mimea kwenye fito, weka matandazo kuzuia matone ya mvua kuruka, na umwagilie udongo tu. Ipe mimea mbolea ya kutosha.
        - Ondoa mabaki baada ya mavuno, na usipande nyanya, viazi mviringo wala biringanya hapa kwa miaka miwili au mitatu.
        - Ugonjwa ukizidi kupanda juu ya mimea, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani madoa yakifika majani ya juu, mashina au matunda. Mwite siku hiyohiyo mabaka yakiwa makubwa na kama yamelowa, kwa kuwa huenda ni bakajani chelewa.
    late_blight:
      name: bakajani chelewa
      what: Ukungu unaoweza kuua shamba la nyanya au viazi mviringo kwa siku chache wakati wa baridi na mvua. Upepo huupeleka mbali.
      confirm: Tafuta mabaka makubwa kama yaliyolowa, ya kijani-kijivu au kahawia, yenye ukungu mweupe upande wa chini asubuhi zenye unyevu. Mashina na matunda hugeuka kahawia.
      now:
        - Kagua kila mmea wa nyanya na viazi mviringo leo, na usiloweshe majani. Kama una kitalu nyumba, kifungue hewa ipite.
        - Ng'oa mimea iliyougua sana, uitie kwenye mfuko na uifukie chini kabisa. Usiitumie kwa mboji. Kisha nawa mikono na uoshe vifaa.
        - Waonye majirani wanaolima nyanya au viazi mviringo, na uharibu mimea iliyojiotea na marundo ya viazi vilivyotupwa.
        - Muulize afisa ugani leo kuhusu dawa ya kuvu iliyosajiliwa kwa mimea ambayo haijaugua. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani siku hiyohiyo. Usisubiri kuona kama ugonjwa utaenea.
    bacterial_spot:
      name: madoa bakteria ya nyanya
      what: Bakteria wanaokuja na mbegu na miche, na kuenea kwa matone ya maji na kwa kushika mimea wakati wa joto na mvua. Dawa nyingi za kuvu haziwadhuru.
      confirm: Tafuta madoa mengi madogo meusi, kama ya mafuta, yasiyo na miduara, mengine yenye ukingo wa njano. Matunda mabichi hupata magaga yaliyoinuka.
      now:
        - Mwagilia udongo tu, na usishike mimea ikiwa imelowa. Safisha mikono na vifaa kabla ya kuhamia mstari mwingine.
        - Usipandikize miche yenye madoa, wala usihifadhi mbegu za mimea iliyougua.
        - Ondoa mabaki baada ya mavuno, na usipande nyanya wala pilipili hapa kwa miaka miwili.
        - Muulize afisa ugani kama dawa ya shaba iliyosajiliwa bado inasaidia katika eneo lako. Haiponyi majani yaliyougua. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani miche au matunda yakiwa na madoa, au ugonjwa ukienea baada ya mvua. Madoa mengine ya majani hufanana na haya na huhitaji tiba tofauti.
    leaf_mold:
      name: ukungu wa majani ya nyanya
      what: Kuvu wa hewa yenye unyevu isiyozunguka. Hupatikana hasa kwenye vitalu nyumba, na huanzia kwenye majani ya zamani.
      confirm: Tafuta juu ya jani mabaka ya njano hafifu yasiyo na kingo dhahiri, yenye ukungu laini wa kijani-kahawia upande wa chini.
      now:
        - Fungua madirisha na milango, pogoa na uache nafasi kati ya mimea ili hewa ipite. Mwagilia udongo tu, asubuhi.
        - Chuma majani ya chini yaliyougua, uyatie kwenye mfuko na uyafukie. Acha angalau theluthi mbili za majani.
        - Baada ya mavuno, ondoa mabaki na usafishe kitalu nyumba na fito. Msimu ujao, chagua aina yenye ukinzani.
        - Ugonjwa ukienea hata hewa ikipita, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani ugonjwa ukifika majani ya juu, maua au matunda. Mwite siku hiyohiyo mabaka yakiwa kama yamelowa na yana ukungu mweupe, kwa kuwa huenda ni bakajani chelewa.
    septoria_leaf_spot:
      name: madoa ya septoria
      what: Kuvu wanaorushwa na matone ya mvua kutoka kwenye mabaki ya nyanya. Huangusha majani kuanzia chini, lakini ni nadra kutia madoa kwenye matunda.
      confirm: Tafuta kwenye majani ya chini madoa mengi madogo ya duara, yenye kijivu katikati na ukingo mweusi. Katikati kuna vitone vidogo vyeusi.
      now:
        - Mimea ikiwa haijalowa, ondoa majani ya chini yenye madoa na uyafukie. Acha angalau theluthi mbili za majani.
        - Funga mimea kwenye fito, weka matandazo kuzuia matone ya mvua kuruka, na umwagilie udongo tu.
        - Ondoa mabaki na magugu ya jamii ya mnavu baada ya mavuno, na usipande nyanya hapa kwa miaka miwili.
        - Ugonjwa ukizidi kupanda juu ya mimea, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani madoa yakifika katikati ya mmea kabla matunda hayajaiva, au matunda yakiwa na madoa, jambo linaloashiria ugonjwa mwingine.
    spider_mites:
      name: uharibifu wa utitiri
      what: Utitiri wadogo sana hufyonza utomvu chini ya majani. Huongezeka wakati wa joto, ukame na vumbi. Huu si ugonjwa.
      confirm: Tafuta vitone vidogo vyeupe na utando mwembamba. Gonga jani juu ya karatasi nyeupe uone kama kuna vitone vinavyotembea.
      now:
        - Ipe mimea maji ya kutosha. Asubuhi mapema, osha upande wa chini wa majani kwa maji.
        - Chuma majani yaliyoharibika zaidi, uyatie kwenye mfuko na uyafukie. Fanya kazi kwenye mistari hiyo mwishoni, kwa kuwa utitiri hubebwa na nguo.
        - Ondoa magugu na mabaki baada ya mavuno. Epuka dawa zinazoua kila mdudu, kwa kuwa huua pia maadui wa utitiri.
        - Wakizidi kuenea, muulize afisa ugani kuhusu utitiri wanaowala wengine au dawa ya sabuni iliyosajiliwa. Fuata lebo, kwa kuwa inaweza kuunguza majani wakati wa joto kali.
      adviser: Mwite afisa ugani utando ukifunika ncha za machipukizi au majani yakigeuka kahawia na kukauka, na kabla ya kutumia dawa yoyote. Utitiri ni sugu kwa dawa nyingi.
    target_spot:
      name: madoa duara ya nyanya
      what: Kuvu wa wakati wa joto na mvua. Huanzia kwenye majani ya zamani ndani ya mmea, na wanaweza kutia vishimo kwenye matunda.
      confirm: Tafuta madoa madogo ya kahawia yanayopata miduara hafifu na ukingo wa njano. Matunda hupata madoa yaliyobonyea. Ni kipimo tu kinachoutofautisha kwa uhakika na bakajani tangulia.
      now:
        - Mimea ikiwa haijalowa, ondoa majani ya chini yenye madoa na uyafukie. Acha angalau theluthi mbili za majani.
        - Funga mimea kwenye fito na uache nafasi ili hewa ipite. Palilia, na umwagilie udongo tu.
        - Ondoa mabaki baada ya mavuno, na usipande nyanya hapa kwa miaka mitatu. Panda mbali na nyanya zilizotangulia, matango na mipapai.
        - Ugonjwa ukizidi kupanda juu ya mimea, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani matunda yakiwa na madoa au majani yakianguka haraka. Bakajani tangulia na madoa bakteria hufanana na huu.
    yellow_leaf_curl_virus:
      name: virusi vya rasta ya nyanya
      what: Virusi vinavyoenezwa na inzi weupe. Mimea inayoambukizwa ikiwa michanga huzaa kidogo. Mimea iliyougua haiponi, na dawa za kuvu hazisaidii.
      confirm: Tafuta mimea iliyodumaa yenye majani machanga madogo, yaliyojikunja kuelekea juu na yenye kingo za njano. Tafuta wadudu wadogo weupe upande wa chini.
      now:
        - Kama ni mimea michache, funika kila mmoja kwa mfuko ili inzi weupe wasitoroke, kisha uung'oe na uufukie.
        - Ondoa magugu shambani na kwenye kingo zake. Fuatilia inzi weupe kwa mitego ya njano yenye gundi.
        - Ondoa mimea mara baada ya mavuno. Msimu ujao, chagua aina yenye ukinzani, otesha miche chini ya wavu wenye matundu madogo, na upande mbali na nyanya za zamani.
      adviser: Mwite afisa ugani mara unaposhuku, na kabla ya kung'oa mimea mingi au kutumia dawa yoyote ya wadudu. Joto, dawa za magugu na lishe duni pia hukunja majani.
    mosaic_virus:
      name: virusi vya batobato ya nyanya
      what: Virusi vinavyoenea kwa mikono, vifaa na mbegu, na kudumu miaka mingi kwenye mabaki ya mimea. Mimea iliyougua haiponi, na hakuna dawa inayosaidia.
      confirm: Tafuta majani yenye mabaka ya kijani hafifu na kijani iliyokolea, mengine membamba au yenye makunyanzi. Matunda yanaweza kuiva kwa mabaka. Ni kipimo tu kinachothibitisha.
      now:
        - Shughulikia mimea iliyougua mwishoni, kisha nawa mikono na uoshe vifaa kwa sabuni. Usishike tumbaku karibu na mimea.
        - Ng'oa mimea iliyougua waziwazi pamoja na mizizi, uitie kwenye mfuko na uifukie mbali na shamba. Usiitumie kwa mboji.
        - Usihifadhi mbegu za zao hili. Msimu ujao, panda mahali pengine mbegu zilizothibitishwa za aina yenye ukinzani, na utumie fito safi.
      adviser: Mwite afisa ugani kabla ya kung'oa mimea mingi, na mara moja matunda yakiwa na mabaka ya kahawia yanayokwaruza. Katika nchi nyingine ni lazima kuripoti virusi vinavyofanana na hivi.
    leaf_miner: {name: kidomozi wa majani ya nyanya}
    spotted_wilt_virus: {name: virusi vya mnyauko madoa wa nyanya}
    nitrogen_deficiency: {name: upungufu wa naitrojeni}
    potassium_deficiency: {name: upungufu wa potasiamu}
    magnesium_deficiency: {name: upungufu wa magnesiamu}

  potato:
    early_blight:
      name: bakajani tangulia la viazi
      what: Kuvu wanaoanzia kwenye majani ya zamani, hasa ya mimea isiyo na lishe au maji ya kutosha. Hubaki kwenye mabaki ya viazi na nyanya.
      confirm: Tafuta kwenye majani ya chini madoa makavu ya kahawia yenye miduara ndani ya miduara, ambayo mara nyingi huishia kwenye mishipa.
      now:
        - Ipe mimea mbolea na maji kwa utaratibu. Mwagilia mapema ili majani yakauke kabla ya usiku.
        - Vuna viazi ngozi yake ikiwa imekomaa, na usivichubue, kwa kuwa kuvu huingia kwenye majeraha.
        - Ondoa mabaki baada ya mavuno, na usipande viazi mviringo wala nyanya hapa kwa miaka miwili au mitatu.
        - Ugonjwa ukipanda juu ya mimea viazi vikiwa bado vinakua, muulize afisa ugani kuhusu dawa ya kuvu iliyosajiliwa. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani madoa yakitokea kabla ya maua au yakifika majani ya juu. Mwite siku hiyohiyo mabaka yakiwa makubwa na kama yamelowa, kwa kuwa huenda ni bakajani chelewa.
    late_blight:
      name: bakajani chelewa la viazi
      what: Ukungu unaoweza kuua shamba kwa siku chache wakati wa baridi na mvua, kisha kuozesha viazi. Huletwa na upepo na viazi vya mbegu.
      confirm: Tafuta mabaka meusi kama yaliyolowa, mara nyingi yenye ukingo wa kijani hafifu, na ukungu mweupe upande wa chini asubuhi zenye unyevu. Viazi vilivyougua huwa na rangi ya kutu chini ya ngozi.
      now:
        - Kagua kila mstari leo, na uwaonye majirani wanaolima viazi mviringo au nyanya.
        - Ng'oa mimea ya kwanza kuugua, uitie kwenye mfuko na uifukie chini kabisa. Haribu mimea iliyojiotea na marundo ya viazi vilivyotupwa.
        - Pandishia udongo ili kufunika viazi. Karibu na mavuno, kata na uondoe mashina, kisha subiri wiki mbili au tatu ndipo uvune kukiwa kukavu.
        - Hifadhi viazi vizima na vikavu tu, na usichukue mbegu kutoka shamba hili. Msimu ujao, panda mbegu zilizothibitishwa za aina yenye ukinzani.
        - Muulize afisa ugani leo kuhusu dawa ya kuvu iliyosajiliwa kwa mimea ambayo haijaugua. Fuata lebo, pamoja na muda wa kusubiri kabla ya kuvuna.
      adviser: Mwite afisa ugani siku hiyohiyo. Usisubiri kuona kama ugonjwa utaenea.

  sunflower:
    downy_mildew: {name: ubwiri vinyoya wa alizeti}
    gray_mold: {name: ukungu wa kijivu}
    leaf_scars: {name: makovu ya majani}
  rice:
    bacterial_leaf_blight: {name: bakajani bakteria la mpunga}
    brown_spot: {name: madoa kahawia ya mpunga}
    leaf_smut: {name: fugwe ya majani ya mpunga}
    leaf_blast: {name: ukungu wa mpunga (blast)}
    hispa: {name: uharibifu wa mbawakawa hispa}
