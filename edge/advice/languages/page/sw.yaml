# Model-written, and not reviewed by an agronomist or a native speaker.
page:
  tab_crops: Mazao
  tab_check: Kagua jani
  tab_settings: Mipangilio
  live: Hewani
  not_live: Haijaunganishwa
  back: Rudi
  close: Funga
  cancel: Ghairi
  save: Hifadhi
  saved: Imehifadhiwa.
  remove: Ondoa
  show_more: Onyesha zaidi
  try_again: Jaribu tena
  search: Tafuta kifaa
  no_match: Hakuna kifaa chenye jina hilo.
  just_now: sasa hivi
  time_unknown: muda haujulikani
  clock_wrong: saa haijawekwa
  taken: ilipigwa {time}

  standing_diseased: Kuna ugonjwa
  standing_possible: Huenda kuna ugonjwa
  standing_healthy: Mimea ina afya
  standing_unknown: Haijulikani
  standing_camera: Kamera haifanyi kazi
  standing_stopped: Kifaa hakikagui
  standing_only_alarms: Kifaa hakiwezi kujua
  standing_blind: Kifaa hakioni mimea
  standing_offline: Kifaa hakipatikani
  standing_silent: Kifaa hakijibu
  standing_no_connection: Hakuna mawasiliano
  standing_checking: Inasubiri kifaa
  standing_asleep: Kimelala
  standing_clash: Vifaa viwili, jina moja
  tally_diseased: Ugonjwa
  tally_doubt: Kagua
  tally_absent: Kimya
  tally_healthy: Afya
  hint_absent: Hali ya mimea kwa sasa haijulikani. Kagua umeme na mtandao wa kifaa.
  hint_no_connection: Hali ya mimea kwa sasa haijulikani.
  hint_camera: Kamera haitoi picha. Kagua waya wake.
  hint_stopped: Programu ya utambuzi haifanyi kazi, au hifadhi imejaa. Mjulishe aliyekifunga kifaa.
  hint_only_alarms: Programu ya utambuzi haijui majani yenye afya, kwa hiyo haiwezi kufuatilia mimea. Mjulishe aliyekifunga kifaa.
  hint_blind: Hakuna picha inayofaa kwa siku nzima. Kagua lenzi, mwanga na kamera inakoelekea.
  hint_paused: Picha hazipigwi usiku.
  hint_asleep: Kifaa hulala kati ya picha.
  hint_clash: Vifaa viwili vina jina hili, kwa hiyo matokeo yao yamechanganyika. Mwombe aliyeviweka abadilishe jina la kimoja. Taarifa hii huondoka baada ya siku moja.
  hint_forgot: Kifaa kilikuwa kimepata ugonjwa huu, lakini kilipoteza rekodi yake baada ya kuwashwa upya. Kagua zao mwenyewe.
  last_heard: "Mawasiliano ya mwisho:"
  no_devices: Bado hakuna kifaa kilichoripoti. Kila kimoja kitaonekana hapa kikiripoti.
  no_broker: Kituo hakiwezi kuvifikia vifaa. Kinajaribu tena…
  fault_unwritable: Kituo hakiwezi kuhifadhi; huenda diski imejaa. Hali ya vifaa bado ni ya sasa.
  fault_damaged: Faili moja ya kituo iliharibika na imewekwa kando. Baadhi ya kumbukumbu zinaweza kukosekana.
  fault_newer: Faili za kituo ni za leafedge mpya zaidi. Hakuna kinachohifadhiwa hadi kisasishwe.
  fault_advice: Faili ya ushauri ina kosa, kwa hiyo maandishi ya awali yanaonyeshwa. Kumbukumbu za kituo zinataja mstari wenye kosa.

  latest_picture: Picha ya karibuni
  last_picture: Picha ya mwisho
  waiting_for_picture: Inasubiri picha ya kwanza
  picture: Picha
  no_picture: Hakuna picha
  fetch_picture: Pata picha
  simulated: "Mwigo: majani ya kuchora"
  heat_map: Alama
  leaf_healthy: Jani linaonekana lina afya
  leaf_was_healthy: Ugonjwa haukuonekana
  leaf_unsure: Hakuna uhakika
  leaf_no_leaf: Jani halionekani
  leaf_poor_image: Picha haifai
  remedy_unsure: Huenda ni ugonjwa ambao programu ya utambuzi haiujui.
  remedy_unfamiliar: Programu haikufundishwa kwa picha kama hii. Hakikisha ni zao sahihi, na uonyeshe jani moja kwa karibu.
  remedy_only_alarms: Programu hutaja ugonjwa hata kwa jani lenye afya. Kinachofanana zaidi ni {diseases}.
  remedy_no_leaf: Sogea karibu ili jani lijaze picha.
  remedy_poor_image: Futa lenzi na ujaribu tena mchana.
  remedy_dark: Tumia mwanga wa mchana, na uhakikishe lenzi haijafunikwa.
  remedy_overexposed: Liweke jani kivulini, na usielekeze kamera kwenye jua.
  remedy_blurred: Futa lenzi, irekebishe, na usitikise kamera.
  remedy_too_small: Tumia picha kubwa zaidi.
  remedy_too_far: Sogea karibu hadi mishipa ya jani moja ionekane.
  go_closer: Sogea karibu mara {times} hivi, au tumia kamera yenye pikseli zaidi.
  remedy_strange_light: Tumia mwanga wa mchana au mweupe, si taa za kukuzia mimea wala hali ya usiku.
  sure: Uhakika {percent}%
  spread: takriban {percent}% ya majani yanayoonekana
  what_to_do: Nini cha kufanya
  see_suspected: "Huenda ni {name}: angalia picha"
  clearing: "{name}: {percent}% ya njia kuelekea kuisha"
  withdrawn: "Imewekwa kuwa si sahihi: {name}. Haihesabiwi mahali hapo hadi {day}, isipokuwa ikiongezeka."
  correction_refused: Kifaa hakikupokea sahihisho lako la mwisho.

  advice_on: "Ushauri: {name}"
  advice_confirm: Jinsi ya kuthibitisha
  advice_now: Cha kufanya sasa
  advice_adviser: Wakati wa kumwita afisa ugani
  advice_none: Bado hakuna ushauri kuhusu hili. Mwonyeshe afisa ugani mmea.
  advice_in_english: Ushauri huu upo kwa Kiingereza tu.
  advice_caution: Ushauri wa msingi umeandikwa na akili unde (AI), na haujakaguliwa na mtaalamu wa kilimo.

  alerts: Tahadhari
  alert_confirmed: "Imethibitishwa: {diseases}"
  alert_spreading: "Inaenea: {diseases}"
  alert_cleared: "Haionekani tena: {diseases}"
  alert_blind: Hakuna picha inayofaa kwa siku nzima
  alert_check_changed: Kuna kilichobadilika. Nenda ukaangalie mimea
  alert_check_possible_disease: "Nenda ukaangalie kama kuna: {diseases}"
  alert_ended_model_changed: "Haifuatiliwi tena kwa sababu modeli imebadilika: {diseases}. Kagua mimea mwenyewe"
  alert_ended_withdrawn: "Tahadhari imeondolewa: {diseases}"
  alert_ended_reset: "Kifaa kimewekwa upya, na kimesahau: {diseases}. Kagua zao mwenyewe"
  seen: Nimeona
  treated: Nimetibu
  reach_page_only: Hakuna tahadhari inayofika kwenye simu hii ukurasa huu ukifungwa au skrini ikizimwa.
  reach_ntfy: Ukurasa huu ukifungwa, tahadhari hufika kwenye simu hii tu ikiwa programu yake ya ntfy inafuata mada ya shamba.
  reach_none: Hakuna tahadhari inayofika kwenye simu hii ukurasa huu ukifungwa.
  ntfy_no_answer: Seva ya ntfy haijibu. Kagua intaneti ya shamba.
  ntfy_tls: Muunganisho na seva ya ntfy si salama. Mmiliki akague anwani yake na saa ya kituo.
  ntfy_login: Seva ya ntfy inakikataa kituo. Mmiliki akague tokeni na mada yake.
  ntfy_busy: Seva ya ntfy imelemewa au ina hitilafu.
  ntfy_not_ntfy: Kinachojibu si ntfy. Huenda intaneti ya shamba inahitaji kuingia, au anwani ya seva si sahihi.
  ntfy_rejected: Seva ya ntfy imekataa taarifa ya mwisho.
  push_waiting: "Taarifa zinazosubiri kutumwa: {count}."
  subscribe: Pata tahadhari kwenye simu hii
  subscribe_install: Sakinisha programu ya bure ya ntfy kutoka Google Play, F-Droid au App Store, na uruhusu arifa zake.
  subscribe_android: Kwenye Android, gusa kitufe hiki.
  subscribe_open: Fungua katika ntfy
  subscribe_by_hand: Kwenye iPhone, gusa + katika programu na uandike haya.
  subscribe_login: Programu ikiomba jina la mtumiaji na nenosiri, yapate kwa mmiliki wa shamba.
  subscribe_no_login: Hakuna nenosiri, kwa hiyo weka mada iwe siri. Yeyote anayeijua anaweza kusoma tahadhari.
  subscribe_test: Rudi kwenye ukurasa huu na utume tahadhari ya majaribio.
  subscribe_on_hub: Seva hii iko kwenye kituo, kwa hiyo tahadhari hufika tu kwenye Wi-Fi ya shamba.
  subscribe_iphone: Kwa seva hii, iPhone inaweza kupata tahadhari kwa kuchelewa saa kadhaa, isipokuwa seva ina intaneti na mmiliki ameweka upstream-base-url.
  subscribe_qr: Simu nyingine ya Android yenye programu hiyo inaweza kuchanganua hii.
  ntfy_server: Seva ya ntfy
  ntfy_topic: Mada
  test_alert: Tuma tahadhari ya majaribio
  test_message: Hii ni tahadhari ya majaribio.
  test_sounded: Jaribio limelia kwenye ukurasa huu tu.
  test_silent: Kivinjari hiki hakikutoa sauti.
  test_needs_ntfy: Ili kupata tahadhari ukurasa ukifungwa, mmiliki anaweza kuweka ntfy.
  test_sending: Inatuma…
  test_sent: Imetumwa. Ikiwa programu ya ntfy haikuonyesha kitu, tahadhari hazifiki kwenye simu hii.
  push_silent: Hakuna mawasiliano na {devices}. Kagua umeme na mtandao.
  push_back: "Mawasiliano yamerudi: {devices}."

  is_this_right: Je, ni sahihi?
  right: Ni sahihi
  wrong: Si sahihi
  what_is_it: Ni nini?
  you_said: "Ulisema: {answer}"
  change: Badilisha
  undo: Futa
  answer_healthy: Lina afya
  answer_several: Magonjwa kadhaa…
  answer_new: Ugonjwa mpya…
  answer_no_leaf: Hakuna jani
  answer_other: Kitu kingine
  new_disease_name: Jina la ugonjwa
  new_disease_hint: Modeli itajifunza ugonjwa huu itakapofunzwa tena. Weka lebo kwenye picha zake nyingi.
  remove_label: Ondoa lebo

  check_now: Kagua sasa
  captured: Picha mpya imepigwa.
  aim: Elekeza kamera
  aim_hint: Jaza picha kwa majani, bila anga. Picha hizi hazihifadhiwi wala hazileti tahadhari.
  aim_leaf: Majani yanaonekana
  aim_sharp: Picha ni wazi
  aim_soft: "Picha ina ukungu: rekebisha lenzi"
  aim_near: Majani ni makubwa vya kutosha
  aim_far: "Majani ni madogo: sogeza karibu"
  aim_paused: Picha za moja kwa moja zimesitishwa.
  aim_frozen: Hakuna picha mpya
  spots: Puuza sehemu
  spots_hint: Gusa kinachoichanganya kamera, kama kibanio au lebo. Gusa duara ili kuliondoa.
  spots_size: Ukubwa wa duara jipya
  spots_count: "Sehemu zinazopuuzwa: {count}"
  spots_most: Maduara hayawezi kuzidi {count}.
  spots_caution: Ugonjwa halisi ndani ya duara hautaonekana. Ondoa maduara kamera ikisogezwa.
  collected: Weka lebo
  list_leaves: Bila lebo
  list_frames: Picha nzima
  list_labelled: Zenye lebo
  list_leaves_hint: Zenye manufaa zaidi ziko kwanza. Chagua picha, kisha kubali makisio au weka lebo yako.
  list_frames_hint: Sema picha nzima ina afya ikiwa tu kila jani lina afya. Vipande vyake navyo vitahesabiwa kuwa na afya, isipokuwa vina lebo yake.
  list_labelled_hint: Mpya zaidi ziko kwanza. Chagua picha ili kubadili au kuondoa lebo zake.
  grid_empty: Hakuna picha za kuweka lebo.
  grid_no_labels: Bado hakuna picha yenye lebo.
  grid_preparing: "Picha zinazoandaliwa: {count}. Mpangilio unaboreka zinapofika."
  grid_offline: Kifaa hakipatikani, kwa hiyo picha mpya hazina kisio na ziko mwisho.
  grid_sample: "Kituo kinahifadhi sampuli tu. Picha zilizo kwenye vifaa pekee: {count}."
  guess: Kisio
  weak_guess: Kisio lisilo na uhakika
  no_guess: Hakuna kisio
  model_guess: "Kisio la modeli: {answer}"
  with_frame: Pamoja na picha yake nzima
  enlarge: Kuza
  select_all: Chagua zote
  select_none: Ondoa chaguo
  selected: "Picha zilizochaguliwa: {count}"
  label_as: Weka lebo… ({count})
  accept_guesses: Kubali makisio ({count})
  undo_count: Tendua ({count})
  previous: Iliyotangulia
  next: Mbele
  add_photos: Ongeza picha
  add_photos_hint: Unaweza kuongeza picha zako za zao hili. Kituo kinazihifadhi kwa mafunzo, bila mahali zilipopigwa.
  collect_on: "{name} kinakusanya picha zake ili ziwekwe lebo."
  collect_off: "{name} hakikusanyi picha zake ili ziwekwe lebo."
  collect_start: Anza kukusanya
  collect_stop: Acha kukusanya
  collect_by_config: "Aliyekifunga anaweza kuanzisha hilo kwa “collect: true” katika mipangilio yake."
  collect_offer: Modeli inaweza kujifunza mandhari hii kwa picha unazokusanya na kuwekea lebo.
  collect_under_way: Picha zinakusanywa. Weka lebo kwenye takriban mia moja, kisha modeli ifunzwe tena.

  trend_hours: Saa 24 zilizopita
  trend_days: Siku 14 zilizopita
  trend_diseased: Ugonjwa
  trend_healthy: Bila ugonjwa
  trend_declined: Haijulikani
  history: Historia
  whole_history: Picha zote
  all_pictures: Zote
  diseased_only: Zenye ugonjwa
  no_history: Bado hakuna picha za aina hii.
  pictures_missing: "Picha ambazo hazijafika kituoni, na hazimo hapa: {count}."
  about: Kifaa hiki
  about_name: Jina
  about_camera: Kamera
  camera_folder: Folda ya picha
  camera_video: Faili ya video
  camera_simulated: Mwigo
  about_interval: Picha kila baada ya
  about_unreadable: Picha zisizosomeka
  about_temperature: Joto
  about_disk: Nafasi iliyobaki
  about_model: Modeli
  about_version: Toleo
  fleet: Vifaa na modeli
  fleet_models: Kwenye vifaa vyote
  fleet_models_hint: Picha zenye giza hazihesabiwi. Makubaliano ni juu ya majibu ya modeli ambayo mtu ameyawekea lebo.
  fleet_declined: Bila jibu
  fleet_agreed: Wakulima wanakubali
  fleet_declined_lately: Bila jibu karibuni
  fleet_contact: Mawasiliano
  fleet_online: Kinapatikana
  fleet_waiting: Zinasubiri kwenye kifaa
  fleet_missing: Hazipo kituoni
  share_of: "{percent}% ya {count}"
  trial: "Inajaribiwa: {model}"
  trial_counts: "Picha zilizolinganishwa: {count}. Majibu tofauti: {disagreed}. Bila jibu la modeli inayojaribiwa: {declined}."
  trial_current: Inayotumika
  trial_new: Inayojaribiwa
  trial_pictures: Picha
  forget: Ondoa kifaa hiki
  forget_sure: Uondoe {name} kwenye ukurasa huu? Kitarudi kikiripoti tena.
  fault_details: Maelezo, kwa Kiingereza
  device_fault: Kifaa kinaripoti hitilafu. Mjulishe aliyekifunga.
  device_camera_failed: Kamera haitoi picha.
  device_no_leaf: Kamera haioni majani. Kagua inakoelekea.
  device_poor_image: Picha ni mbaya mno kupimwa. Kagua lenzi na mwanga.
  device_too_far: Majani ni madogo mno kupimwa. Sogeza kamera karibu.
  device_changed: Kuna kilichobadilika, na mimea haiwezi kupimwa tena. Nenda ukaangalie.
  device_unsuited: Modeli haifai kwa mwonekano huu, na haiwezi kupima picha nyingi. Sogeza kamera, au mjulishe aliyeifunga.
  device_model_failed: Modeli haifanyi kazi.
  device_model_replaced: Modeli iliyochaguliwa haifanyi kazi, kwa hiyo ya awali inatumika.
  device_only_alarms: Modeli haijui majani yenye afya.
  device_disk_unwritable: Kifaa hakiwezi kuhifadhi kwenye diski. Umeme ukikatika, matokeo ya karibuni yatapotea.
  device_disk_nearly_full: Diski ya kifaa inakaribia kujaa.
  device_outbox_damaged: Kumbukumbu za kifaa ziliharibika, na baadhi zinaweza kukosekana.
  device_outbox_full: Hifadhi ya kifaa imejaa, kwa hiyo hakipigi picha.
  device_blind: Hakuna picha inayofaa kwa siku nzima.
  device_advice_unreadable: Faili ya ushauri ina kosa, kwa hiyo maandishi ya awali yanatumika.
  device_advice_misspelt: Jina moja katika faili ya ushauri limekosewa, kwa hiyo ushauri huo hauonyeshwi.
  device_collection_full: Hakuna nafasi zaidi ya picha zinazokusanywa.
  device_collection_failed: Picha iliyokusanywa haikuweza kuhifadhiwa.
  device_settings_unusable: Mipangilio iliyotumwa kwa kifaa haiwezi kutumika.
  device_update_failed: Sasisho limeshindikana.
  device_trial_failed: Modeli ya majaribio haifanyi kazi.
  device_delegate_failed: Kiongeza kasi hakifanyi kazi, kwa hiyo kifaa ni cha polepole.
  device_clock_jumped: Saa ya kifaa imeruka, kwa hiyo baadhi ya nyakati zinaweza kuwa si sahihi.
  device_clash: Vifaa viwili vina jina hili. Badilisha jina la kimoja.
  device_too_hot: Kifaa kina joto kali, kwa hiyo kinapiga picha chache. Kiweke kivulini.
  device_picture_failed: Picha moja haikuweza kuchakatwa.

  crop: Zao
  check_hint: Jaza picha kwa jani moja, mchana lakini si kwenye jua kali.
  check_several: Hadi majani sita ya mmea mmoja hutoa jibu la uhakika zaidi.
  check_private: Kituo huhifadhi picha tu ukisema kama jibu ni sahihi, na mahali ilipopigwa hapahifadhiwi kamwe.
  take_photo: Piga picha
  choose_photos: Chagua picha
  add_leaf: Ongeza jani jingine
  new_plant: Mmea mwingine
  checking: Inakagua…
  this_leaf: Jani hili
  leaves_judged: "Yaliyopimwa: majani {judged} kati ya {count}"
  leaves_healthy: Majani haya yanaonekana yana afya
  not_finished: Bado hakuna jibu
  retake_these: "Piga tena picha namba {numbers}. Jani ambalo halijapimwa linaweza kuwa na ugonjwa."
  take_again: Piga tena
  left_out: "{name} imeachwa."
  other_crop: Huenda ni zao jingine
  check_as: "Kagua kama: {crop}"
  photos_waiting: "Picha zinazosubiri kukaguliwa: {count}."
  checker_offline: "{name} hakipatikani, kwa hiyo hakiwezi kukagua majani sasa."
  checker_changed: "Kifaa ulichochagua hakiwezi tena kukagua majani. Zao sasa ni: {crop}."
  no_checker: Hakuna kifaa kinachopatikana, kwa hiyo jani haliwezi kukaguliwa sasa.

  language: Lugha
  theme: Skrini
  theme_auto: Yenyewe
  theme_light: Angavu
  theme_dark: Giza
  downloads: Kumbukumbu
  download_history: Pakua historia (CSV)
  download_photos: Pakua picha za mafunzo ({count} zenye lebo)
  phones: Simu zilizounganishwa
  this_phone: Simu hii
  phone_seen: Ilitumika {day}
  phone_paired: Iliunganishwa {day}
  phone_name: Jina la simu
  rename: Badili jina
  revoke_sure: Umzuie {name} asitumie ukurasa huu?
  revoke_self: Hii ndiyo simu uliyoshika. Ili kuingia tena utahitaji msimbo mpya kutoka simu nyingine iliyounganishwa au kutoka kituoni.
  revoke_codes: Misimbo yote ya kuunganisha ambayo haijatumika itafutwa pia.
  revoke_push: Programu yake ya ntfy itaendelea kupata tahadhari. Ili kuzuia hilo, mmiliki abadilishe hub.ntfy.topic na kuwasha kituo upya, kisha simu nyingine zijiunge tena.
  invite: Unganisha simu nyingine
  invite_name: Simu ni ya nani? (si lazima)
  show_code: Onyesha msimbo
  invite_how: Changanua hii kwa simu nyingine, au fungua {page} na uandike msimbo. Unatumika mara moja, ndani ya dakika {minutes}.
  pair_title: Unganisha simu hii
  pair_how: "Changanua msimbo wa QR kutoka Mipangilio ya simu iliyounganishwa, au kutoka amri hii kwenye kituo:"
  pair_type: Au andika msimbo
  pair: Unganisha
  pairing: Inaunganisha…

  error_no_hub: Simu hii haiwezi kukifikia kituo. Hakikisha iko kwenye Wi-Fi ya shamba.
  error_not_paired: Simu hii haijaunganishwa.
  error_wrong_code: Msimbo huo si sahihi, umetumika au muda wake umeisha. Omba mpya.
  error_too_many_phones: Simu nyingi mno zimeunganishwa. Ondoa moja kwanza.
  error_no_name: Andika jina.
  error_no_lan: Kituo hakijafunguliwa kwa simu. Mmiliki anaweza kukifungua kwa hub.host kwenye mipangilio yake.
  error_ntfy_on_loopback: Ni kituo pekee kinachoweza kuifikia seva yake ya ntfy. Mmiliki aifungue seva hiyo kwa mtandao wa shamba.
  error_too_many_pages: Kurasa nyingi mno zimefunguliwa. Funga moja.
  error_too_often: Umejaribu mara nyingi mno. Subiri dakika moja ujaribu tena.
  error_busy: Kazi nyingi zinasubiri. Jaribu tena baada ya muda mfupi.
  error_other_site: Ombi hilo halikutoka kwenye ukurasa huu.
  error_bad_request: Kituo hakikuelewa ombi. Pakia ukurasa upya.
  error_offline: Kifaa hakipatikani.
  error_asleep: Kifaa kimelala hadi picha yake inayofuata.
  error_online: Kifaa kinapatikana tena, kwa hiyo kinabaki.
  error_no_answer: Kifaa hakikujibu. Jaribu tena.
  error_device: Kifaa hakikuweza kufanya hivyo.
  error_old_device: Programu ya kifaa ni ya zamani mno kwa hilo.
  error_device_full: Hifadhi ya kifaa imejaa.
  error_camera: Kamera haikutoa picha. Kagua waya wake.
  error_no_new_picture: Hakuna picha mpya ya kukagua.
  error_no_live_view: Kamera hii haina picha za moja kwa moja.
  error_picture_failed: Kifaa hakikuweza kuchakata picha.
  error_too_many_withdrawals: Kimepokea mengi mno wiki hii. Puuza sehemu hiyo, au omba modeli ifundishwe upya.
  error_gone: Kituo hakina hicho tena.
  error_no_photo: Kituo hakina picha hii, na hakiwezi kuipata kutoka kwa kifaa.
  error_photo_coming: Picha imeombwa. Inaweza kuchukua muda kufika.
  error_no_model: Programu ya utambuzi ya kifaa haifanyi kazi.
  error_other_model: Modeli ya kifaa imebadilika, na haijui jibu hilo.
  error_bad_disease_name: Andika jina lisilozidi herufi, tarakimu na nafasi 40.
  error_not_a_disease: Hilo si jina la ugonjwa. Chagua jibu jingine.
  error_pool_full: Hakuna nafasi ya picha zaidi za zao hili.
  error_collect_fixed: Mipangilio ya kifaa inakifanya kiendelee kukusanya. Aliyekifunga anaweza kuibadili.
  error_labels_full: Picha zilizotajwa zimejaza nafasi yake. Mmiliki anaweza kuongeza hub.disk_mb.
  error_storage: Kituo hakikuweza kutumia diski yake; huenda imejaa.
  error_too_large: Picha hiyo ni kubwa mno. Piga ndogo zaidi.
  error_not_a_photo: Faili hiyo si picha, au imeharibika.
  error_too_many_photos: Majani sita tu yanaweza kukaguliwa kwa pamoja.
